"""A fitted model as source code, as a workbook, or as ONNX."""

import os
from contextlib import suppress
from typing import Any

from .._files import write_whole
from . import tuning
from ._description import describe
from ._languages import LANGUAGES
from ._names import check_name
from ._onnx import as_model
from ._workbook import Workbook

__all__ = ["to_excel", "to_onnx", "to_source"]

with suppress(ImportError):  # Whoever has skl2onnx gets the converter.
    from ._skl2onnx import register

    register()


def to_source(model: Any, language: str, name: str = "predict", return_std: bool = False) -> str:
    """Write a fitted model as a function that needs no library.

    Scaling and logarithms are included. A header comment lists the inputs in order, with
    their training ranges and the numbers that stand for a category's levels. It also says whether
    the code holds the training inputs.

    Parameters
    ----------
    model : BayesianRegularizedMLPRegressor, a search or Pipeline
        Fitted. A pipeline's earlier steps may be `StandardScaler`, `MinMaxScaler`,
        `MaxAbsScaler`, `RobustScaler` and `PCA`.
    language : {"python", "c", "fortran", "matlab"}
        The function is ``y = name(x)`` in Python and MATLAB,
        ``void name(const double *x, double *y)`` in C, and ``subroutine name(x, y)`` in Fortran.
    name : str, default="predict"
        Letters, digits and underscores, starting with a letter, and not reserved in the language.
    return_std : bool, default=False
        Also give `predict`'s std: as a pair in Python, a further argument ``std`` in C and
        Fortran, and a second output in MATLAB. It is refused past 3 million numbers.

    Returns
    -------
    source : str
        The text of one file.
    """
    if not isinstance(language, str) or language not in LANGUAGES:
        raise ValueError(f"language must be one of {list(LANGUAGES)}. Got {language!r}.")
    description = describe(model, return_std)
    check_name(name, language, description.with_std)
    if return_std:
        description.check_numbers(tuning.SOURCE_NUMBERS, "source code with error bars")
    return "\n".join(LANGUAGES[language](description).file(name)) + "\n"


def to_excel(model: Any, path: str | os.PathLike[str], return_std: bool = True) -> None:
    """Write a fitted model as a workbook of live formulas. It needs the extra ``excel``.

    The first sheet has the inputs' names in row 1, then the targets', their std, and a check of
    the inputs. Each row from row 2 is one case. The second sheet has the training ranges and the
    held-out errors, and says whether the workbook holds the training inputs. There are no macros.

    Parameters
    ----------
    model : BayesianRegularizedMLPRegressor, a search or Pipeline
        As for `to_source`. One that needs more than a million numbers, or more than a sheet's
        16,384 columns, is refused.
    path : str or path
        Ending in ``.xlsx``. The file appears whole or not at all.
    return_std : bool, default=True
        Whether to give `predict`'s std. The mean alone takes far fewer numbers.
    """
    content = Workbook(describe(model, return_std)).content()
    write_whole(path, lambda file: file.write(content))


def to_onnx(model: Any, return_std: bool = False) -> Any:
    """Write a fitted model as ONNX. It needs the extra ``onnx``.

    Parameters
    ----------
    model : BayesianRegularizedMLPRegressor, a search or Pipeline
        As for `to_source`.
    return_std : bool, default=False
        Add the output ``std``, which is `predict`'s.

    Returns
    -------
    model : onnx.ModelProto
        Its input ``x`` is (rows, inputs) doubles, coded as for `to_source`. Its output ``y`` is
        (rows, targets). Its `doc_string` lists both, and says whether it holds the training inputs.
    """
    return as_model(describe(model, return_std))
