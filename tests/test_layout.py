"""Data flows one way: a stage imports only earlier ones."""

import ast
from pathlib import Path

import pytest

import sklearn_brnn

PACKAGE = Path(sklearn_brnn.__file__).parent
STAGES = [
    {"_blocks", "_cholesky", "_extras", "_files", "_options", "_parallel", "_program", "_lookup"},
    {"_data"},
    {"_network", "_kernel", "_posterior"},
    {"_selection"},
    {"_report"},
    {"_model", "_parameters"},
    {"_fitting", "_summary", "_space"},
    {"_regressor"},
    {"_search", "_surrogate"},
    {"design", "inspection"},
    {"_storage", "export", "plotting", "datasets"},
    {"__init__"},
]
RANK = {name: rank for rank, names in enumerate(STAGES) for name in names}
FILES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))


@pytest.mark.parametrize("file", FILES)
def test_imports_go_one_way(file):
    parts = file.removesuffix(".py").split("/")
    for node in ast.walk(ast.parse((PACKAGE / file).read_text("utf-8"))):
        if not isinstance(node, ast.ImportFrom):
            continue
        if node.level == len(parts):
            assert RANK[node.module.split(".")[0]] < RANK[parts[0]], node.module
        if parts[0] in ("_network", "_kernel") and not node.level:
            assert not node.module.startswith("sklearn")
