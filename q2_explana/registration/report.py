"""Registers ``report``."""

from q2_types.feature_data import FeatureData, Taxonomy
from qiime2.plugin import Plugin

from q2_explana.actions.citations import EXPLANA
from q2_explana.actions.report import report
from q2_explana.registration.selection_examples import report_drawn_again
from q2_explana.types.selection import FeatureSelection


def register(plugin: Plugin) -> None:
    plugin.visualizers.register_function(
        function=report,
        inputs={"selection": FeatureSelection, "taxonomy": FeatureData[Taxonomy]},
        parameters={},
        input_descriptions={
            "selection": "The result of select-features.",
            "taxonomy": (
                "Lineages of the table's features, so that the report can call them "
                "by taxon and not by ID."
            ),
        },
        name="Draw the report of a feature selection",
        description=(
            "Draws the report of select-features again without refitting anything, for "
            "example to add a taxonomy. It shows which features relate to the outcome, "
            "which way they act and how well each model predicts unseen subjects, with "
            "figures and tables to download and a methods paragraph. It works offline."
        ),
        citations=[EXPLANA],
        examples={"draw_the_report": report_drawn_again},
    )
