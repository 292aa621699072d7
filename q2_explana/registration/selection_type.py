"""Registers the ``FeatureSelection`` type."""

from qiime2.plugin import Plugin

from q2_explana.types import selection


def register(plugin: Plugin) -> None:
    plugin.register_formats(*selection.FORMATS)
    for transformer in selection.TRANSFORMERS:
        plugin.register_transformer(transformer)
    plugin.register_semantic_types(selection.FeatureSelection)
    plugin.register_artifact_class(
        selection.FeatureSelection,
        directory_format=selection.FeatureSelectionDirectoryFormat,
        description=(
            "Which features relate to an outcome in each model, with the evidence and "
            "all that the report is drawn from. Also usable as feature metadata."
        ),
    )
    plugin.register_validator(selection.FeatureSelection)(selection.validate_selection)
