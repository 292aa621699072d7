"""Registers what ``qiime tools import`` needs for functional analyses."""

from q2_types.feature_data import FeatureData
from q2_types.reference_db import ReferenceDB
from qiime2.plugin import Plugin

from q2_explana.types import functions, tool_files


def register(plugin: Plugin) -> None:
    plugin.register_formats(*functions.FORMATS, *tool_files.FORMATS)
    for transformer in (*functions.TRANSFORMERS, *tool_files.TRANSFORMERS):
        plugin.register_transformer(transformer)
    plugin.register_semantic_types(
        functions.FunctionCounts, functions.FunctionNames, tool_files.EsMeCaTa
    )
    plugin.register_artifact_class(
        FeatureData[functions.FunctionCounts],
        directory_format=functions.FunctionCountsDirectoryFormat,
        description="The proteins or gene copies that each taxon has per function.",
    )
    plugin.register_artifact_class(
        FeatureData[functions.FunctionNames],
        directory_format=functions.FunctionNamesDirectoryFormat,
        description="Readable names for function IDs, such as GO terms and EC numbers.",
    )
    plugin.register_artifact_class(
        ReferenceDB[tool_files.EsMeCaTa],
        directory_format=tool_files.EsMeCaTaDatabaseDirectoryFormat,
        description="EsMeCaTa's precomputed database of the proteins of each taxon.",
    )
