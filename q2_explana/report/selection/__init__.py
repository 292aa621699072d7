"""The report of ``select-features``, drawn from a selection alone.

Python prepares the data and the methods text; the scripts in ``views/`` draw them.
"""

from collections.abc import Mapping
from pathlib import Path

from q2_explana.report.page import write_page
from q2_explana.report.references import Entry
from q2_explana.report.selection.methods import describe_methods
from q2_explana.report.selection.payload import page_data
from q2_explana.selection.result import Selection

_VIEWS = (
    "study.js",
    "results.js",
    "occurrence.js",
    "overview.js",
    "swarms.js",
    "performance.js",
    "model.js",
    "dependence.js",
    "trajectories.js",
    "feature.js",
    "changes.js",
    "data.js",
    "main.js",
)


def write_report(
    output_dir: str | Path,
    selection: Selection,
    taxonomy: Mapping[str, str] | None,
    citations: Mapping[str, Entry],
) -> None:
    """``taxonomy`` maps IDs to lineages, ``citations`` BibTeX keys to their fields."""
    data = page_data(selection, taxonomy)
    data["methods"] = describe_methods(selection, citations)
    title = f"Features related to {selection.info['outcome']['name']}"
    views = [Path(__file__).parent / "views" / name for name in _VIEWS]
    write_page(output_dir, title, views, data)
