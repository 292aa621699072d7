"""Run a ``Call`` through the Python API, and print what the call alone cost.

Also prints the CPU time spent in scikit-learn's and shap's work on single trees, which
is the part of the reference method that grows with the number of trees.
"""

import json
import sys
import time
from collections import Counter

import qiime2
from qiime2.sdk import PluginManager

spent = Counter()


def count_time_in(owner, name):
    original = getattr(owner, name)

    def timed(*arguments, **options):
        start = time.process_time()
        result = original(*arguments, **options)
        spent["trees"] += time.process_time() - start
        return result

    setattr(owner, name, timed)


def count_time_in_trees():
    from shap.explainers import _tree
    from sklearn.ensemble import _forest

    count_time_in(_forest, "_parallel_build_trees")
    count_time_in(_tree.SingleTree, "__init__")
    count_time_in(_tree._cext, "dense_tree_shap")


def load(path):
    return list(map(load, path)) if type(path) is list else qiime2.Artifact.load(path)


def main(call):
    action = PluginManager().plugins["explana"].actions[call["action"]]
    arguments = call["parameters"] | {k: load(v) for k, v in call["inputs"].items()}
    if call["metadata"]:
        arguments["metadata"] = qiime2.Metadata.load(call["metadata"])
    is_reference = arguments.get("method") == "reference"
    if is_reference:
        count_time_in_trees()

    wall, cpu = time.perf_counter(), time.process_time()
    results = action(**arguments)
    cost = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}

    if is_reference:
        from q2_explana.selection.result import Selection

        if not results.selection.view(Selection).models["n_accepted"].gt(0).all():
            sys.exit(
                "With so few trees a model stopped early. Raise --reference-trees."
            )
    print(json.dumps(cost | {"cpu_in_trees": spent["trees"]}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
