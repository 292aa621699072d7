"""The ``sparta-report`` action."""

import pandas as pd

from q2_explana.actions.citations import BIBLIOGRAPHY
from q2_explana.sparta.result import SpartaResult


def sparta_report(
    output_dir: str,
    selection: SpartaResult,
    taxonomy: pd.Series = None,
    function_names: pd.Series = None,
) -> None:
    from q2_explana.report.sparta import write_report

    write_report(
        output_dir,
        selection,
        {} if taxonomy is None else taxonomy.dropna().to_dict(),
        # QIIME 2 annotates a list input with the view of one element.
        function_names or [],
        BIBLIOGRAPHY,
    )
