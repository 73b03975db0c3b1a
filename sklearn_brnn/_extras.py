"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"This needs {package}, from the extra sklearn-brnn[{extra}]. Run "
            f'`pip install ".[{extra}]"` in the project\'s folder, or `pip install {package}`.'
        ) from error
