"""The ``report`` action."""

import pandas as pd

from q2_explana.actions.citations import BIBLIOGRAPHY
from q2_explana.selection.result import Selection


def report(output_dir: str, selection: Selection, taxonomy: pd.Series = None) -> None:
    from q2_explana.report.selection import write_report

    write_report(
        output_dir,
        selection,
        None if taxonomy is None else taxonomy.dropna().to_dict(),
        BIBLIOGRAPHY,
    )
