"""The gecko-peeling table."""

from importlib.resources import files
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._extras import import_extra

__all__ = ["load_peeling"]

TEST_ANGLES = (50, 55, 85, 90)


def load_peeling(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load 17 finite-element runs of a gecko spatula peeled at 10 to 90 degrees.

    This is our own simulation of the model in Gouravaraju, Narayan, Sauer and Gautam
    (arXiv 2006.16409), not the paper's table.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return only ``(data, target)``.
    as_frame : bool, default=False
        Give pandas DataFrames, which needs the extra ``pandas``.

    Returns
    -------
    dataset : Bunch
        `data` (17, 1) has the angle, and `target` (17, 5) has u_max, fn_max, ft_max, u_det
        and alpha_det. `train_indices` and `test_indices` are the paper's split. There are also
        `feature_names`, `target_names`, `frame` (None without `as_frame`), and `DESCR`,
        which gives the units.
    """
    header, *lines = (files(__name__) / "peeling.csv").read_text("utf-8").splitlines()
    names, table = header.split(","), np.loadtxt(lines, delimiter=",")
    data, target, frame = table[:, :1], table[:, 1:], None
    if as_frame:
        frame = import_extra("pandas", "pandas").DataFrame(table, columns=names)
        data, target = frame[names[:1]], frame[names[1:]]
    if return_X_y:
        return data, target
    tested = np.isin(table[:, 0], TEST_ANGLES)
    return Bunch(
        data=data,
        target=target,
        frame=frame,
        feature_names=names[:1],
        target_names=names[1:],
        train_indices=np.flatnonzero(~tested),
        test_indices=np.flatnonzero(tested),
        DESCR=(files(__name__) / "peeling.txt").read_text("utf-8"),
    )
