"""The examples' claims, and the code on the docs' pages."""

import re
import runpy
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_short_study_meets_the_papers_error(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["peeling.py", "--short"])
    errors = runpy.run_path(str(ROOT / "docs/examples/peeling.py"))["errors"]
    assert errors.shape == (4, 6)
    assert errors.max(axis=None) < 8.52
    assert Path("peeling_bands.png").exists()


def test_the_pipeline_agrees_with_max_scaling():
    example = runpy.run_path(str(ROOT / "docs/examples/peeling_pipeline.py"))
    X = example["X"]
    assert_allclose(example["search"].predict(X), example["direct"].predict(X), rtol=1e-6)


def test_the_engineer_finds_the_lightest_beam():
    example = runpy.run_path(str(ROOT / "docs/examples/surrogate.py"))
    # The optimum is the widest and tallest beam of aluminium, with a wall of 2.37 mm.
    assert example["best"]["mass_kg"].item() < 1.02 * 2.241
    assert "subroutine beam" in Path("beam.f90").read_text("utf-8")


def test_the_formulator_finds_a_cheap_recipe_that_passes():
    example = runpy.run_path(str(ROOT / "docs/examples/formulation.py"))
    runs, answer = example["runs"], example["answer"]
    assert_allclose(runs[["resin", "hardener", "filler"]].sum(axis=1), 100)
    assert 0 < runs["cost"].isna().sum() <= 8
    truth = example["true_responses"](answer.X).iloc[0]
    assert truth["hardness"] > 71
    assert truth["viscosity"] < 880
    assert truth["cost"] < 1.03 * 5.9  # The least with such margins.
    assert ((answer.lower < truth.to_numpy()) & (truth.to_numpy() < answer.upper))[0, ::2].all()


def test_coarse_runs_cut_the_error_of_the_fine_ones():
    alone, together = runpy.run_path(str(ROOT / "docs/examples/two_fidelities.py"))[
        "errors"
    ].values()
    assert together < alone / 5


def test_slopes_and_directions_cut_the_error():
    example = runpy.run_path(str(ROOT / "docs/examples/slopes_and_directions.py"))
    free, informed = example["errors"].values()
    assert informed < 0.7 * free


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/guide.md",
        "docs/tables.md",
        "docs/knowledge.md",
        "docs/decisions.md",
        "docs/migration.md",
        "docs/export.md",
        "docs/storage.md",
    ],
)
def test_the_code_on_a_page_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {"__name__": "page"})
