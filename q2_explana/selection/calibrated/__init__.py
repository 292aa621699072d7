"""The default method: selection at a false discovery rate that holds for subjects."""

from q2_explana.selection.calibrated.decide import select

__all__ = ["select"]
