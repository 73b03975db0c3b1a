"""Results as CSV files that grow a row at a time, so that a stopped run can go on."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

RESULTS = Path(__file__).parent / "results"
IMAGES = Path(__file__).parents[1] / "docs/images"


def run_missing(
    function: Callable[..., list[dict]],
    tasks: dict[tuple, tuple],
    columns: list[str],
    path: Path,
    n_jobs: int,
) -> pd.DataFrame:
    """`tasks` maps values of the first columns to the function's arguments."""
    if not path.exists():
        pd.DataFrame(columns=columns).to_csv(path, index=False)
    keys = columns[: len(next(iter(tasks)))]
    done = set(pd.read_csv(path)[keys].itertuples(index=False, name=None))
    calls = [delayed(function)(*task) for key, task in tasks.items() if key not in done]
    results = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(calls)
    for records in tqdm(results, total=len(calls)):
        rows = pd.DataFrame(records, columns=columns)
        rows.to_csv(path, mode="a", header=False, index=False, float_format="%.5g")
    return pd.read_csv(path)
