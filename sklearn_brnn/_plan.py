"""What is settled before training: the size, the logarithms and the rows to set aside."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ._core.network import Network
from ._logarithms import best_pilot, log_candidates
from ._outliers import MIN_ROWS, find_outliers
from ._pilots import Pilot, Pilots
from ._rows import Rows
from ._scaling import Logs, varies
from ._sizing import MIN_DEEP_ROWS, auto_size, check_size, supports_depth


class Plan(NamedTuple):
    hidden: tuple[int, ...]
    logs: Logs
    set_aside: np.ndarray


def make_plan(
    rows: Rows, pilots: Pilots, hidden: tuple[int, ...] | None, logs: Logs | None, likelihood: str
) -> Plan:
    """Choose `hidden` and `logs` where they are None. Pilots run only if there is a choice."""

    def candidates(rows: Rows, sample: Rows) -> list[Logs]:
        return [logs] if logs else log_candidates(rows, sample)

    def refit(rows: Rows, sample: Rows) -> Pilot:
        return best_pilot(pilots, sample, candidates(rows, sample), student=likelihood == "student")

    n_rows = len(rows.X)
    n_inputs, n_outputs = int(varies(rows.X).sum()), max(int(varies(rows.Y).sum()), 1)
    shallow = hidden or auto_size(n_rows, n_inputs, n_outputs, deep=False)
    check_size(Network((n_inputs, *shallow, n_outputs), pilots.activation), n_rows)

    sample = rows.take(pilots.sample(rows))
    set_aside, options = np.zeros(n_rows, dtype=bool), candidates(rows, sample)
    if not varies(sample.Y).any():
        return Plan(shallow, options[0], set_aside)
    gaussian = cache(lambda: refit(rows, sample))
    chosen = gaussian().scales.logs if options[1:] else options[0]
    clean = None
    if likelihood == "auto" and n_rows >= MIN_ROWS:
        set_aside, clean = find_outliers(rows, pilots, chosen, gaussian, refit)
    if not hidden and n_rows >= MIN_DEEP_ROWS:
        deep = supports_depth(n_rows, (clean or gaussian()).signal_to_noise)
        hidden = auto_size(n_rows, n_inputs, n_outputs, deep=deep)
    return Plan(hidden or shallow, logs or (clean.scales.logs if clean else chosen), set_aside)
