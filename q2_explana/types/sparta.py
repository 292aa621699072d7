"""The semantic types of ``sparta-functional`` and its steps, with formats and views."""

import zipfile

from qiime2 import Metadata
from qiime2.plugin import SemanticType, ValidationError, model

from q2_explana.sparta.result import FORMAT_VERSION, INFO_KEYS, SpartaResult, schemas
from q2_explana.types.folders import InfoFormat, TsvFormat, check_agreement, read_json

SpartaSelection = SemanticType("SpartaSelection")
SpartaCohort = SemanticType("SpartaCohort")
SpartaRun = SemanticType("SpartaRun")
SpartaShuffles = SemanticType("SpartaShuffles")


class SpartaInfoFormat(InfoFormat):
    newest_version = FORMAT_VERSION
    keys = INFO_KEYS


class SpartaFeaturesFormat(TsvFormat):
    columns = tuple(schemas()["features"])


class SpartaProfilesFormat(TsvFormat):
    columns = tuple(schemas()["profiles"])


class SpartaPerformanceFormat(TsvFormat):
    columns = tuple(schemas()["performance"])


class SpartaDetailFormat(TsvFormat):
    """A table that the report is drawn from."""


class SpartaSelectionDirectoryFormat(model.DirectoryFormat):
    info = model.File("info.json", format=SpartaInfoFormat)
    features = model.File("features.tsv", format=SpartaFeaturesFormat)
    unselected = model.File("unselected.tsv", format=SpartaFeaturesFormat)
    profiles = model.File("profiles.tsv", format=SpartaProfilesFormat)
    performance = model.File("performance.tsv", format=SpartaPerformanceFormat)
    shuffles = model.File("shuffles.tsv", format=SpartaDetailFormat)
    predictions = model.File("predictions.tsv", format=SpartaDetailFormat)
    samples = model.File("samples.tsv", format=SpartaDetailFormat)
    abundances = model.File("abundances.tsv", format=SpartaDetailFormat)
    links = model.File("links.tsv", format=SpartaDetailFormat)
    log = model.File("log.tsv", format=SpartaDetailFormat)


class SpartaStepInfoFormat(InfoFormat):
    newest_version = FORMAT_VERSION
    keys = ("origin",)


class SpartaStepContentFormat(model.TextFileFormat):
    def _validate_(self, level: str) -> None:
        read_json(self.path)


class SpartaStepArraysFormat(model.BinaryFileFormat):
    def _validate_(self, level: str) -> None:
        if not zipfile.is_zipfile(self.path):
            raise ValidationError("It is not an archive of NumPy arrays.")


class SpartaStepDirectoryFormat(model.DirectoryFormat):
    """Written and read by ``q2_explana.sparta.storage``."""

    info = model.File("info.json", format=SpartaStepInfoFormat)
    content = model.File("content.json", format=SpartaStepContentFormat)
    arrays = model.File("arrays.npz", format=SpartaStepArraysFormat)


def validate_result(data: SpartaSelectionDirectoryFormat, level: str) -> None:
    check_agreement(read_result, data, level)


def read_result(folder: SpartaSelectionDirectoryFormat) -> SpartaResult:
    return SpartaResult.read(folder.path)


def write_result(result: SpartaResult) -> SpartaSelectionDirectoryFormat:
    folder = SpartaSelectionDirectoryFormat()
    result.write(folder.path)
    return folder


def view_as_metadata(folder: SpartaSelectionDirectoryFormat) -> Metadata:
    return Metadata(read_result(folder).feature_metadata())


FORMATS = (
    SpartaInfoFormat,
    SpartaFeaturesFormat,
    SpartaProfilesFormat,
    SpartaPerformanceFormat,
    SpartaDetailFormat,
    SpartaSelectionDirectoryFormat,
    SpartaStepInfoFormat,
    SpartaStepContentFormat,
    SpartaStepArraysFormat,
    SpartaStepDirectoryFormat,
)
TRANSFORMERS = (read_result, write_result, view_as_metadata)
