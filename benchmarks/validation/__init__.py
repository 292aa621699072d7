"""The parts of ``benchmarks.validate``."""
