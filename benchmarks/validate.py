"""Measure the default method's error rate and power on studies with a known truth.

    python benchmarks/validate.py --seed 1 --jobs 2
    python benchmarks/validate.py --only power --case linear --studies 10

Prints Markdown tables, and exits with 1 if a target is missed. With few studies a miss
may be chance: SE is the standard error of the figure before it.
"""

import argparse
import inspect
import sys
import time
from pathlib import Path

import pandas as pd
from validation.sections import SECTIONS, NothingToRun, Run

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def main() -> int:
    options = parse_options()
    run = Run(options.data, options.seed, options.studies, options.case, options.jobs)
    verdicts = []
    for name in options.only:
        print(f"## {name}\n\n{inspect.getdoc(SECTIONS[name])}\n", flush=True)
        start = time.perf_counter()
        try:
            table = SECTIONS[name](run)
        except NothingToRun as reason:
            print(f"Skipped: {reason}.\n")
            continue
        verdicts += list(table["met"].dropna())
        print(f"{markdown(table)}\n\nTook {time.perf_counter() - start:.0f} s.\n")
    print(f"{sum(verdicts)} of {len(verdicts)} targets met, with seed {options.seed}.")
    return 0 if verdicts and all(verdicts) else 1


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=0, help="each seed gives a fresh set of studies")
    add(
        "--studies",
        type=int,
        help="studies per case, in place of each case's own count",
    )
    add("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="sections")
    add("--case", default="", help="run only the cases whose name holds this text")
    add("--jobs", type=int, default=1, help="processes; the result is the same")
    add("--data", type=Path, default=DATA, help="the folder with ecam/ and crohns/")
    return parser.parse_args()


def markdown(table: pd.DataFrame) -> str:
    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        return f"{round(value, 3):g}" if isinstance(value, float) else str(value)

    cells = table.assign(met=table["met"].map({True: "yes", False: "**no**"})).map(cell)
    rows = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
