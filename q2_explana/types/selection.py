"""The semantic type of what ``select-features`` finds, its format and its views."""

from qiime2 import Metadata
from qiime2.plugin import SemanticType, model

from q2_explana.selection import tables
from q2_explana.selection.result import FORMAT_VERSION, Selection
from q2_explana.settings import MODELS
from q2_explana.types.folders import InfoFormat, TsvFormat, check_agreement

FeatureSelection = SemanticType("FeatureSelection")


class SelectionInfoFormat(InfoFormat):
    newest_version = FORMAT_VERSION


class SelectionFeaturesFormat(TsvFormat):
    columns = tuple(tables.FEATURES)


class SelectionModelsFormat(TsvFormat):
    columns = tuple(tables.MODELS)


class SelectionDetailFormat(TsvFormat):
    """A table that the report is drawn from. Its columns depend on the study."""


class FeatureSelectionDirectoryFormat(model.DirectoryFormat):
    info = model.File("info.json", format=SelectionInfoFormat)
    features = model.File("features.tsv", format=SelectionFeaturesFormat)
    models = model.File("models.tsv", format=SelectionModelsFormat)
    samples = model.File("samples.tsv", format=SelectionDetailFormat)
    groups = model.File("groups.tsv", format=SelectionDetailFormat)
    log = model.File("log.tsv", format=SelectionDetailFormat)
    shadows = model.File("shadows.tsv", format=SelectionDetailFormat)
    explanations = model.FileCollection(
        rf"({'|'.join(MODELS)})/(rows|values|shap|trajectories)\.tsv",
        format=SelectionDetailFormat,
        optional=True,
    )

    @explanations.set_path_maker
    def explanation_path(self, model: str, name: str) -> str:
        return f"{model}/{name}.tsv"


def validate_selection(data: FeatureSelectionDirectoryFormat, level: str) -> None:
    check_agreement(read_selection, data, level)


def read_selection(folder: FeatureSelectionDirectoryFormat) -> Selection:
    return Selection.read(str(folder))


def write_selection(selection: Selection) -> FeatureSelectionDirectoryFormat:
    folder = FeatureSelectionDirectoryFormat()
    selection.write(str(folder))
    return folder


def view_as_metadata(folder: FeatureSelectionDirectoryFormat) -> Metadata:
    features = read_selection(folder).feature_metadata()
    if features.empty:
        raise ValueError(
            "No model of this selection could be run, so it lists no features. "
            "Its report says why."
        )
    return Metadata(features)


FORMATS = (
    SelectionInfoFormat,
    SelectionFeaturesFormat,
    SelectionModelsFormat,
    SelectionDetailFormat,
    FeatureSelectionDirectoryFormat,
)
TRANSFORMERS = (read_selection, write_selection, view_as_metadata)
