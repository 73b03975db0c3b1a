"""Run the timings that the CSV lacks, one at a time. Keep the machine otherwise idle."""

import argparse
import sys
import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ..records import RESULTS, run_missing
from .costs import against_a_process, default_fit, iteration, prediction, two_cores
from .decisions import against_release, decisions
from .defaults import field, time_and_error
from .exports import exports
from .releases import curves, long_tables, named_size, short_tables, size_search, wide_tables
from .scale import lab_table_growth, many_rows

PARTS = [named_size, size_search, short_tables, long_tables, curves, wide_tables]
PARTS += [field, time_and_error]
PARTS += [iteration, prediction, decisions, exports, default_fit, two_cores]
PARTS += [against_a_process, against_release]
PARTS += [many_rows, lab_table_growth] if sys.platform == "linux" else []


def measure(part, data: Path) -> list[dict]:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return [
            {"part": part.__name__, "case": case, "figure": figure, "value": value}
            for case, figure, value in part(data)
        ]


def main() -> None:
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="as for benchmarks.accuracy")
    parser.add_argument("--parts", nargs="+", choices=names, default=names)
    parser.add_argument("--output", type=Path, default=RESULTS / "speed.csv")
    options = parser.parse_args()
    tasks = {(p.__name__,): (p, options.data) for p in PARTS if p.__name__ in options.parts}
    table = run_missing(measure, tasks, ["part", "case", "figure", "value"], options.output, 1)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
