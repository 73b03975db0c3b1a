"""Cases are typed into a workbook, and LibreOffice works them out."""

import re
import shutil
import subprocess
import zipfile
from itertools import accumulate

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from openpyxl.formula.translate import Translator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_brnn.export import to_excel, tuning

from ..helpers import curves, default, quick, wave
from .models import EVERY, FAR, STORED, X, example, far_from, y

INSIDE = "Within the training range"
# Excel 2016 and LibreOffice have all of these, and none needs an array formula.
FUNCTIONS = """ABS AND COS COUNTA ERFC EXACT EXP IF IFERROR INDEX ISBLANK ISNA ISTEXT LN MATCH MAX
MIN MMULT NA SIN SQRT SUMPRODUCT TANH TRIM UPPER"""


@pytest.fixture(autouse=True)
def few_rows(monkeypatch):
    monkeypatch.setattr(tuning, "PREPARED_ROWS", (2, 2))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.xlsx"


@pytest.fixture
def worked_out(path, tmp_path_factory):
    """Types the rows into the first sheet, fills its second case down, and reads the results."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'profile').as_uri()}"

    def work_out(rows, filled=None):
        book = openpyxl.load_workbook(path)
        sheet = book.worksheets[0]
        for cell in sheet[3][:filled]:
            if cell.data_type == "f":
                formula = Translator(cell.value, cell.coordinate)
                for down in range(1, len(rows) - 1):
                    cell.offset(down).value = formula.translate_formula(row_delta=down)
        for number, row in enumerate(rows, 2):
            for column, value in enumerate(row, 1):
                cell = sheet.cell(number, column)
                cell.value = None if pd.isna(value) else value
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
        book.save(path)
        command = [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            "out",
            path,
        ]
        subprocess.run(command, cwd=path.parent, check=True, capture_output=True)
        done = openpyxl.load_workbook(path.parent / "out" / path.name, data_only=True).worksheets[0]
        assert not [cell for row in done for cell in row if cell.data_type == "e"]
        head, *cases = done.iter_rows(max_row=len(rows) + 1, values_only=True)
        return [case[len(rows[0]) : head.index("Check") + 1] for case in cases]

    return work_out


def assert_within_excels_limits(path):
    book = openpyxl.load_workbook(path)
    for formula in (cell.value for cell in book.worksheets[0][2] if cell.data_type == "f"):
        assert len(formula) <= 8192
        assert max(accumulate({"(": 1, ")": -1}.get(mark, 0) for mark in formula)) <= 64
        assert set(re.findall(r"([A-Z.]+)\(", formula)) <= set(FUNCTIONS.split())
    assert not [name for name in zipfile.ZipFile(path).namelist() if "vba" in name.lower()]


# A sheet keeps 15 digits, which is too few for inputs that are offset by 1e8 or more.
OFFSET = ["odd_units", "scalers"]
SOME_STORED = ["version1", "version1_sample_space", "version2_dates", "version2_logged_curves"]


@pytest.mark.parametrize("name", [n for n in EVERY if n not in STORED] + SOME_STORED)
def test_it_matches_predict(name, path, worked_out):
    own = example(name)
    to_excel(own.model, path)
    assert_within_excels_limits(path)
    rows = [
        [v.replace(tzinfo=None) if hasattr(v, "tzinfo") else v for v in row] for row in own.rows
    ]
    found = [case[:-1] for case in worked_out(rows)]
    own.assert_matches(found, 6 if name in OFFSET else 8)


@pytest.mark.parametrize("name", FAR)
def test_far_beyond_the_data(name, path, worked_out):
    model, rows, expected = far_from(name)
    to_excel(model, path)
    assert_allclose([case[:-1] for case in worked_out(rows)], expected, rtol=1e-8, atol=1e-9)


def test_the_mean_alone(path, worked_out):
    own = example("relu")
    to_excel(own.model, path, return_std=False)
    assert [cell.value for cell in openpyxl.load_workbook(path).active[1][:5]] == [
        "x0", "x1", "x2", "y", "Check"
    ]  # fmt: skip
    assert "holds no training rows" in str(list(openpyxl.load_workbook(path)["About"].values))
    own.assert_matches([case[:-1] for case in worked_out(own.rows)], 8)


@pytest.mark.parametrize("name", ["lab", "pca", "logs"])
def test_a_viewer_shows_the_first_case_without_working_it_out(name, path):
    own = example(name)
    to_excel(own.model, path)
    n_inputs, shown = own.rows.shape[1], pd.read_excel(path, nrows=1)
    inputs = shown.iloc[:, :n_inputs]
    expected = own.model.predict(inputs if name == "lab" else inputs.to_numpy(), return_std=True)
    assert_allclose(
        shown.iloc[0, n_inputs : n_inputs + np.size(expected)].astype(float),
        np.ravel(expected),
        1e-8,
    )
    assert shown["Check"][0] == INSIDE


def test_the_check_names_the_input_at_fault(path, worked_out):
    model, day = example("lab").model, pd.Timestamp("2024-05-01")
    to_excel(model, path)
    cases = {
        INSIDE: [0.5, " Zinc ", True, day],
        "Outside the training range: load": [1.5, "zinc", 0, day],
        "Outside the training range: alloy": [0.5, "tin", False, day],
        "Outside the training range: day": [0.5, "zinc", 1, day + pd.Timedelta(days=999)],
        "Left blank: alloy": [0.5, None, True, day],
        "Not understood: load": ["heavy", "zinc", True, day],
        None: [None] * 4,
    }
    found = worked_out(rows := list(cases.values()))
    assert [case[-1] for case in found] == list(cases)
    expected = model.predict(pd.DataFrame(rows[:5], columns=model.feature_names_in_))
    assert_allclose([case[0] for case in found[:5]], expected, atol=1e-8)
    assert [case[0] for case in found[5:]] == [None, None]


def test_no_number_is_shown_for_a_blank_that_the_model_cannot_fill_or_a_row_half_filled_down(
    path, worked_out
):
    to_excel(make_pipeline(StandardScaler(), quick()).fit(X + 50, y), path)
    assert worked_out([[50, None, 50], [50, 50, 0], [50, 50, 50]], filled=6) == [
        (None, None, "Fill in: x1"),
        (pytest.approx(0, abs=99), pytest.approx(0, abs=999), "Outside the training range: x2"),
        (None, None, "Fill down a whole row, by its number"),
    ]


def test_a_blank_that_is_a_level_raises_no_alarm(path, worked_out):
    ticked = np.arange(40) % 3 == 0
    frame = pd.DataFrame({"u": X[:, 0], "tick": np.where(ticked, "x", None)})
    model = quick().fit(frame, y + ticked)
    to_excel(model, path)
    values, _, checks = zip(*worked_out(frame[:2].to_numpy()), strict=True)
    assert_allclose(values, model.predict(frame[:2]), atol=1e-8)
    assert checks == (INSIDE, INSIDE)


def test_names_and_levels_stay_text(path, worked_out):
    levels = ["=1+1", "+A2", "@x", "{=2}", "a*", "ab", "AB", "007", "http://a.b"]
    frame = pd.DataFrame({"=SUM(1)": X[:, 0], "@kind": pd.Categorical(np.resize(levels, 40))})
    target = pd.Series(X[:, 0] + np.arange(40) % 9, name="{=3}")
    model = quick().fit(frame, target)
    to_excel(model, path)
    book = openpyxl.load_workbook(path)
    cells = [
        *book["Predict"][1],
        *book["Predict"][2][:2],
        *(c for row in book["About"] for c in row),
    ]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {*levels, *frame, "{=3}"} <= {cell.value for cell in cells}
    (rule,) = book["Predict"].data_validations.dataValidation
    listed = book["About"][rule.formula1.split("!")[1].replace("$", "")][0]
    assert ({cell.value for cell in listed}, str(rule.sqref)) == (set(levels), "B2:B1048576")
    found = worked_out(frame[:9].to_numpy())
    assert_allclose([case[0] for case in found], model.predict(frame[:9]), atol=1e-8)


def test_many_levels_fit_in_a_sheet_by_insisting_on_known_ones(path, worked_out, monkeypatch):
    monkeypatch.setattr("sklearn_brnn.export._formulas.MOST_COLUMNS", 500)
    rows, target = wave(60)
    frame = pd.DataFrame({"u": rows[:, 0], "lot": [f"lot {k % 20}" for k in range(60)]})
    model = quick().fit(frame, target)
    to_excel(model, path)
    known, unseen, blank = worked_out([frame.iloc[7], [0, "lot 999"], [0, None]])
    assert_allclose(known[:2], np.ravel(model.predict(frame[7:8], return_std=True)), atol=1e-8)
    assert (unseen, blank) == ((None, None, "Not understood: lot"), (None, None, "Fill in: lot"))


def test_a_deep_network_keeps_within_the_nesting_limit(path, worked_out):
    model = quick(hidden_layer_sizes=(2,) * 40, n_restarts=1, tol=0.5).fit(X, y)
    to_excel(model, path)
    assert_within_excels_limits(path)
    assert_allclose([case[0] for case in worked_out(X[:2])], model.predict(X[:2]), atol=1e-8)


def test_a_model_too_large_is_refused_and_an_older_file_stays(path, monkeypatch):
    path.write_text("older")
    with pytest.raises(ValueError, match=r"limit for a sheet is 16,384\. Pass return_std=False"):
        to_excel(default().fit(*curves(12, n_points=8200)), path)
    monkeypatch.setattr(tuning, "WORKBOOK_NUMBERS", 10)
    with pytest.raises(ValueError, match="limit for a workbook is 10"):
        to_excel(example("default").model, path)
    assert path.read_text() == "older"


def test_a_failed_write_leaves_an_older_file(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path.write_text("older")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"model\.xlsx"):
        to_excel(example("relu").model, path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["older"]
