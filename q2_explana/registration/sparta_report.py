"""Registers ``sparta-report``."""

from q2_types.feature_data import FeatureData, Taxonomy
from qiime2.plugin import List, Plugin
from qiime2.sdk.usage import Usage

from q2_explana.actions.citations import SPARTA
from q2_explana.actions.sparta_report import sparta_report
from q2_explana.registration import cohort_data
from q2_explana.types.functions import FunctionNames
from q2_explana.types.sparta import SpartaSelection


def example_with_names(use: Usage) -> None:
    (report,) = use.action(
        use.UsageAction("explana", "sparta_report"),
        use.UsageInputs(
            selection=use.init_artifact("selection", cohort_data.selection),
            taxonomy=use.init_artifact("taxonomy", cohort_data.taxonomy),
            function_names=[
                use.init_artifact("function_names", cohort_data.function_names)
            ],
        ),
        use.UsageOutputNames(visualization="report"),
    )
    report.assert_output_type("Visualization")


def register(plugin: Plugin) -> None:
    plugin.visualizers.register_function(
        function=sparta_report,
        inputs={
            "selection": SpartaSelection,
            "taxonomy": FeatureData[Taxonomy],
            "function_names": List[FeatureData[FunctionNames]],
        },
        parameters={},
        input_descriptions={
            "selection": "The result of sparta-functional.",
            "taxonomy": "Lineages, so that the report can call taxa by their names.",
            "function_names": (
                "Names of functions, imported from go-basic.obo, enzyme.dat or a "
                "two-column table. Several can be given."
            ),
        },
        name="Draw the report of a SPARTA analysis",
        description=(
            "Draws the report of sparta-functional again without refitting anything, "
            "for example to add names. It shows the robust taxa and functions, which "
            "taxa stand behind each function and how well the classes can be told "
            "apart, with figures and tables to download and a methods section. It "
            "works offline."
        ),
        citations=[SPARTA],
        examples={"add_names": example_with_names},
    )
