"""The parts of ``benchmarks/commands.py``."""
