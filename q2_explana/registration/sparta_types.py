"""Registers what ``sparta-functional`` and its steps give."""

from qiime2.plugin import Plugin

from q2_explana.types import sparta

_STEPS = (
    (sparta.SpartaCohort, "Aligned profiles, classes, test sets and options"),
    (sparta.SpartaRun, "The iterations of one run"),
    (sparta.SpartaShuffles, "The shuffled-label test"),
)


def register(plugin: Plugin) -> None:
    plugin.register_formats(*sparta.FORMATS)
    for transformer in sparta.TRANSFORMERS:
        plugin.register_transformer(transformer)
    plugin.register_semantic_types(sparta.SpartaSelection)
    plugin.register_artifact_class(
        sparta.SpartaSelection,
        directory_format=sparta.SpartaSelectionDirectoryFormat,
        description=(
            "The taxa and functions that tell classes apart, in tiers, with all that "
            "the report is drawn from. Also usable as feature metadata."
        ),
    )
    plugin.register_validator(sparta.SpartaSelection)(sparta.validate_result)
    for semantic_type, content in _STEPS:
        plugin.register_semantic_types(semantic_type)
        plugin.register_artifact_class(
            semantic_type,
            directory_format=sparta.SpartaStepDirectoryFormat,
            description=f"{content}, passed between the steps of sparta-functional.",
        )
