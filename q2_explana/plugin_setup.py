"""The entry point that QIIME 2 loads. Each registration module adds its own part."""

from qiime2.plugin import Plugin

from q2_explana import __version__
from q2_explana.actions.citations import EXPLANA, SPARTA
from q2_explana.registration import (
    changes,
    components,
    function_steps,
    function_types,
    report,
    select_features,
    selection_type,
    simulate_study,
    sparta_functional,
    sparta_report,
    sparta_types,
)

plugin = Plugin(
    name="explana",
    version=__version__,
    website="https://library.qiime2.org",
    package="q2_explana",
    short_description="Find the microbes, functions and variables tied to an outcome.",
    description=(
        "Finds the microbes, functions and clinical variables that relate to an "
        "outcome, in studies that sample each subject once or many times, at a stated "
        "false discovery rate. An independent implementation of the EXPLANA and "
        "SPARTA workflows. Start with select-features."
    ),
    citations=[EXPLANA, SPARTA],
)

function_types.register(plugin)
function_steps.register(plugin)
selection_type.register(plugin)
select_features.register(plugin)
report.register(plugin)
simulate_study.register(plugin)
changes.register(plugin)
components.register(plugin)
sparta_types.register(plugin)
sparta_functional.register(plugin)
sparta_report.register(plugin)
