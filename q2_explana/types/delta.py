"""The semantic type of a table of changes."""

from q2_types.feature_table import FeatureTable
from qiime2.plugin import SemanticType

Delta = SemanticType("Delta", variant_of=FeatureTable.field["content"])
