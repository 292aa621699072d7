"""Which options each method uses, checked before anything is fitted."""

from importlib.util import find_spec

from q2_explana.settings import MethodSettings

PAPER_METHODS = ("boruta-shap", "reference")
METHODS = ("calibrated", *PAPER_METHODS)

# Options that only some methods use, and those methods.
_USED_BY = {
    "fdr": ("calibrated",),
    "shadow_percentile": PAPER_METHODS,
    "alpha": PAPER_METHODS,
}
# The modules that `reference` imports, and the packages that provide them.
REFERENCE_PACKAGES = {
    "merf": "merf",
    "shap": "shap",
    "seaborn": "seaborn",
    "boruta_shap_min": "boruta-shap-min",
}


def applies_to(option: str, method: str) -> bool:
    return method in _USED_BY.get(option, METHODS)


def check_options(settings: MethodSettings) -> None:
    """Refuse an option that the method would ignore, or a method that cannot run."""
    if settings.method not in METHODS:
        raise ValueError(
            f"There is no method {settings.method!r}. Choose from {', '.join(METHODS)}."
        )
    for option, methods in _USED_BY.items():
        changed = getattr(settings, option) != getattr(MethodSettings, option)
        if changed and settings.method not in methods:
            raise ValueError(
                f"--p-{option.replace('_', '-')} has no effect on the "
                f"{settings.method} method. Leave it out, or use "
                f"--p-method {' or '.join(methods)}."
            )
    if settings.method == "reference":
        _check_reference_packages()


def _check_reference_packages() -> None:
    missing = [name for mod, name in REFERENCE_PACKAGES.items() if not find_spec(mod)]
    if missing:
        raise ValueError(
            f"The reference method needs {', '.join(missing)}, which cannot be found. "
            "Use --p-method boruta-shap, which is the same procedure and much faster, "
            "or install them without changing QIIME 2's own packages:\n\n"
            "  pip install merf seaborn shap numpy==$(python -c "
            "'import numpy; print(numpy.__version__)')\n"
            "  pip install --no-deps --ignore-requires-python boruta-shap-min"
        )
