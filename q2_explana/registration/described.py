"""Inputs and parameters, each with its type and help side by side."""

from typing import Any

Options = dict[str, tuple[Any, str]]


def described(inputs: Options, parameters: Options) -> dict[str, Any]:
    """The four arguments that ``register_function`` wants them as."""
    return {
        "inputs": {name: kind for name, (kind, _) in inputs.items()},
        "input_descriptions": {name: text for name, (_, text) in inputs.items()},
        "parameters": {name: kind for name, (kind, _) in parameters.items()},
        "parameter_descriptions": {
            name: text for name, (_, text) in parameters.items()
        },
    }
