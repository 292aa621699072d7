"""Feature selection for microbiome studies, as a QIIME 2 plugin."""

__version__ = "0.1.0"
