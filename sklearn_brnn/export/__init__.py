"""A fitted model as source code."""

from typing import Any

from ._languages import LANGUAGES
from ._listing import describe
from ._names import check_name

__all__ = ["to_source"]


def to_source(model: Any, language: str, name: str = "predict") -> str:
    """Write a fitted model as a function that needs no library.

    Scaling and logarithms are included. A header comment lists the inputs in order, with
    their training ranges and the numbers that stand for a category's levels. If the model has
    Gaussian processes, the code holds the training inputs.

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

    Returns
    -------
    source : str
        The text of one file.
    """
    if not isinstance(language, str) or language not in LANGUAGES:
        raise ValueError(f"language must be one of {list(LANGUAGES)}. Got {language!r}.")
    check_name(name, language)
    return "\n".join(LANGUAGES[language](describe(model)).file(name)) + "\n"
