"""What each mechanism is worth: the default fit without it, on the problems where it acts."""

import argparse
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from sklearn_brnn import BayesianRegularizedMLPRegressor
from sklearn_brnn._kernel import families
from sklearn_brnn._network.restarts import train_restarts
from sklearn_brnn._selection.shares import shares_by_error
from sklearn_brnn._selection.tuning import WARP_HANDICAP

from . import awkward, knowledge
from .accuracy import FLOORS, scores
from .lab_tables import NOISY, SIMULATORS, with_detection_limit, with_noise
from .problems import SET_ASIDE, Split, simulated_split, simulator_problems, table_problems
from .records import RESULTS, run_missing

COLUMNS = ["without", "group", "problem", "draw", "error", "interval_score", "cover95", "seconds"]
NOTHING = "nothing"
DRAWS = 4
FEW_RUNS = 15
MANY_INPUTS = 10
SLOW_TABLES = {"energy_2targets", "highway_mpg", "jersey", "nems_fem", "sml", "tecator", "yacht"}


class Switch(NamedTuple):
    """`changes` has new values for names in the package, or for the estimator's parameters."""

    group: str
    changes: dict[str, Any]


class Informed(NamedTuple):
    """A split with further arguments of `fit`, or further parameters."""

    split: Split
    known: dict[str, Any]
    settings: dict[str, Any]


def _grouped(name: str, draw: int) -> Informed:
    """Without noise in every other draw."""
    setting, noise = list(knowledge.CAMPAIGNS)[draw // 2], 0.1 * (draw % 2)
    split, group, _ = knowledge.campaign(name, setting, draw, noise)
    return Informed(split, {"groups": group}, {})


def _sloped(name: str, draw: int) -> Informed:
    """Right in every other draw."""
    split, slopes = knowledge.sloped_split(name, 3, draw)
    wrong = knowledge.spoiled(slopes, list(knowledge.FAULTS)[2 + draw // 2], draw)
    return Informed(split, {"gradients": wrong if draw % 2 else slopes}, {})


def _monotone(name: str, draw: int) -> Informed:
    split, directions = knowledge.monotone_split(name, 5, draw)
    return Informed(split, {}, {"monotonic_cst": directions})


def _families(*kept: families.Family) -> dict[str, Any]:
    return {"_selection.processes.FAMILIES": list(kept)}


def _without(family: families.Family, group: str = "usual") -> Switch:
    return Switch(group, _families(*(each for each in families.FAMILIES if each != family)))


def _processes_alone(training: Any, candidates: list) -> np.ndarray:
    shares = shares_by_error(training, candidates[1:])
    return np.vstack([0 * shares[0], shares])


def _no_cells(Y: np.ndarray) -> np.ndarray:
    return np.zeros(Y.shape, dtype=bool)


def _no_rows(rows: Any, *_: Any) -> np.ndarray:
    return np.zeros(len(rows.X), dtype=bool)


def _discrepancy(group: str, term: str) -> Switch:
    return Switch(group, {f"_posterior.discrepancy.{term}.variance": _no_variance})


def _no_variance(term: Any, Z: np.ndarray) -> np.ndarray:
    return np.zeros((len(Z), 1))


SWITCHES = {
    "Processes": Switch("usual", {"kernel": False}),
    "Networks": Switch("usual", {"_selection.members.shares_by_error": _processes_alone}),
    "Matern process": _without(families.MATERN),
    "ANOVA process": _without(families.ANOVA),
    "Unwarped process": _without(families.UNWARPED),
    "Quadratic process": _without(families.QUADRATIC, "polynomials"),
    "Linear process": _without(families.LINEAR, "polynomials"),
    "Warps": Switch(
        "usual", _families(*(f._replace(curvatures=(0, 0)) for f in families.FAMILIES))
    ),
    "Fresh start": Switch(
        "usual", _families(*(f._replace(starts_afresh=False) for f in families.FAMILIES))
    ),
    "Restraint of the fresh start": Switch("many inputs", {"_kernel.tuning.FIRST_RESTRAINT": 0}),
    "Enough noise at the start": Switch(
        "usual", {"_kernel.mode._with_enough_noise": lambda at: at}
    ),
    "Levels' own lengths": Switch("categories", {"_kernel.tuning.LEVEL_SPREAD": 1e-3}),
    "Logarithms": Switch("usual", {"_selection.scales._with_logarithms": lambda plain, _: plain}),
    "Chain": Switch("few runs", {"_kernel.tuning.SITES_PER_HYPERPARAMETER": 0}),
    "Folds for many inputs": Switch("wide", {"_kernel.tuning.MAX_CHAINED_LENGTHS": np.inf}),
    "Occam factor": Switch("few runs", {"_kernel.uncertainty.Laplace.log_occam_factor": 0.0}),
    "Errors in the processes' shares": Switch("few runs", {"_selection.tuning.ERROR_WEIGHT": 0}),
    "Refits of the networks": Switch("few runs", {"_network.tuning.TRUSTED_LEVERAGE": np.inf}),
    "Race": Switch(
        "usual", {"_selection.networks.race": lambda *given: train_restarts(*given[:-1])}
    ),
    "Giving up the race": Switch("usual", {"_network.race._is_hopeless": lambda *_: False}),
    "Ceiling on the networks' noise": Switch("usual", {"_selection.tuning.FEW_SITES": 0}),
    "Hidden noise": Switch("few runs", {"_selection.tuning.HIDDEN_NOISE": 0}),
    "Calibration": Switch("usual", {"_selection.tuning.CALIBRATION_SPREADS": (1e-6, 1e-6)}),
    "Discrepancy in gaps": _discrepancy("designs", "Gaps"),
    "Discrepancy by distance": _discrepancy("designs", "Distance"),
    "Discrepancy near outliers": _discrepancy("lookalikes", "NearOutliers"),
    "Outliers": Switch("faults", {"likelihood": "gaussian"}),
    "Suspects far from the median": Switch("faults", {"_selection.tuning.FAR_FROM_MEDIAN": np.inf}),
    "Codes": Switch("faults", {"_selection.real_values._repeated": _no_rows}),
    "Wild inputs": Switch("faults", {"_selection.survey.find_wrong_inputs": _no_rows}),
    "Keeping a skewed tail": Switch("lookalikes", {"_selection.tuning.OUTLIER_LOG_ODDS": -np.inf}),
    "Keeping clusters": Switch("lookalikes", {"_selection.real_values._clustered": _no_rows}),
    "Keeping lone rows": Switch("lookalikes", {"_selection.real_values._on_their_own": _no_rows}),
    "Keeping rare events": Switch("lookalikes", {"_selection.tuning.UNEXPLAINED": np.inf}),
    "Variance function": Switch("varying noise", {"noise": "per_output"}),
    "Reweighting": Switch("varying noise", {"_selection.tuning.REWEIGHTINGS": 0}),
    "Noise of holes": Switch("missing inputs", {"_selection.tuning.HOLE_ROUNDS": 0}),
    "Reading blanks": Switch("blanks", {"_selection.tuning.FEWEST_BLANKS": np.inf}),
    "Auxiliary outputs": Switch("missing targets", {"_selection.tuning.AUXILIARIES": 0}),
    "Trying targets alone": Switch("curves", {"_selection.tuning.AFFORDABLE_TARGETS": 0}),
    "Allowing for luck in the rank": Switch("curves", {"_selection.tuning.LUCKY_GAIN": 0}),
    "Common spreads": Switch("curves", {"_selection.relatedness.common_spreads": lambda s: s}),
    "Unrelated targets": Switch("spoiled curves", {"_selection.tuning.MOST_UNIQUE": np.inf}),
    "Missing scores": Switch("spoiled curves", {"_selection.tuning.MOST_VAGUE": np.inf}),
    "Spikes": Switch("spoiled curves", {"_fitting.find_spikes": _no_cells}),
    "Offsets in the shares": Switch(
        "groups", {"_selection.shares._decorrelated": lambda *given: given[-1]}
    ),
    "Offsets in the calibration": Switch(
        "groups", {"_selection.calibration._shared": lambda *_: (1.0, 1.0)}
    ),
    "Judging slopes": Switch(
        "slopes", {"_selection.survey.with_sound_slopes": lambda rows, pilot_of: pilot_of(rows)}
    ),
    "Second monotone layer": Switch("directions", {"_network.tuning.MAX_DEEP_OUTPUTS": 0}),
    "Readier logarithms": Switch(
        "directions", {"_selection.scales._handicap": lambda _: WARP_HANDICAP}
    ),
}


def groups(data: Path) -> dict[str, dict[tuple[str, int], Callable]]:
    """For each group, what builds each problem and draw. None of them is set aside."""

    def drawn(builders: dict[str, Callable], draws: int = DRAWS) -> dict[tuple[str, int], Callable]:
        return {(name, draw): build for name, build in builders.items() for draw in range(draws)}

    usual = simulator_problems("exact", "noisy")[::3] + simulator_problems("dense")[::6]
    usual += [each for each in table_problems(data) if each.name not in SLOW_TABLES]
    usual = {f"{p.suite}: {p.name}": p.split for p in usual if p.source not in SET_ASIDE}
    short = [p for p in simulator_problems("exact", "noisy") if p.source not in SET_ASIDE]
    short = {f"{p.suite}: {p.name}": p.split for p in short}
    few = {name: split for name, split in short.items() if len(split(0).X) <= FEW_RUNS}
    many = {name: split for name, split in short.items() if split(0).X.shape[1] >= MANY_INPUTS}
    holed = {
        name: partial(awkward.with_blanks, partial(simulated_split, name, n, 0.05), "X", 0.15)
        for name, n in SIMULATORS.items()
        if name not in SET_ASIDE
    }
    limited = {
        name: partial(with_detection_limit, partial(simulated_split, name, n, 0.05))
        for name, n in SIMULATORS.items()
        if name not in SET_ASIDE
    }
    noisy = {n: partial(with_noise, n, rows, 20) for n, rows in NOISY.items() if n not in SET_ASIDE}

    def informed(
        build: Callable, names: list[str], draws: int = 6
    ) -> dict[tuple[str, int], Callable]:
        return drawn({n: partial(build, n) for n in names if n not in knowledge.UNSEEN}, draws)

    return {
        "usual": drawn(usual, 1),
        "few runs": drawn(few),
        "many inputs": drawn(many),
        "wide": drawn(awkward.wide()),
        "polynomials": drawn(awkward.polynomials(), 2 * DRAWS),
        "categories": drawn(awkward.categories()),
        "designs": drawn(awkward.designs()),
        "faults": drawn(awkward.faults()),
        "lookalikes": drawn(awkward.lookalikes()),
        "varying noise": drawn(noisy),
        "missing inputs": drawn(holed),
        "blanks": drawn(limited),
        "missing targets": drawn(awkward.costly_target()),
        "curves": drawn(awkward.curves(), 1),
        "spoiled curves": drawn(awkward.spoiled_curves(), 2),
        "groups": informed(_grouped, knowledge.GROUPED, 8),
        "slopes": informed(_sloped, knowledge.SLOPED),
        "directions": informed(_monotone, [*knowledge.MONOTONE, *knowledge.SATURATING]),
    }


def evaluate(without: str, group: str, problem: str, draw: int, build: Callable) -> list[dict]:
    built, changes = build(draw), SWITCHES[without].changes if without != NOTHING else {}
    split, known, own = built if isinstance(built, Informed) else (built, {}, {})
    settings = {name: value for name, value in changes.items() if "." not in name}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"), ExitStack() as stack:
        for name in changes.keys() - settings:
            stack.enter_context(patch(f"sklearn_brnn.{name}", changes[name]))
        began = process_time()
        model = BayesianRegularizedMLPRegressor(random_state=draw, **settings, **own)
        model.fit(split.X, split.y, **known)
        record = dict(zip(COLUMNS, (without, group, problem, draw), strict=False))
        record["seconds"], floor = process_time() - began, FLOORS.get(problem.split(":")[0], 1e-3)
        # Faults would inflate the targets' spread, and with it the floor.
        return [record | scores(model, split._replace(y=split.y_test), True, floor)]


def _digits(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 10 else f"{float(f'{ratio:.2g}'):,.0f}"


def worth(results: pd.DataFrame) -> pd.DataFrame:
    """Each figure without a mechanism over that with it: the geometric mean, and the worst."""
    figures = {"error": "Error", "interval_score": "Interval score", "seconds": "Time"}
    by_problem = results.groupby(COLUMNS[:3])[list(figures)].agg(gmean)
    covers = 100 * results.groupby(COLUMNS[:3])["cover95"].mean()
    mean, lowest = (covers.groupby(COLUMNS[:2]).agg(each) for each in ("mean", "min"))
    table = {}
    for name in filter(set(results["without"]).__contains__, SWITCHES):
        group = SWITCHES[name].group
        ratios = by_problem.loc[name].loc[group] / by_problem.loc[NOTHING].loc[group]
        table[name] = {"Problems": group} | {
            title: _digits(gmean(ratios[key]))
            + f" ({_digits(ratios[key].max())})" * (key != "seconds")
            for key, title in figures.items()
        }
        for title, cover in {"95% cover": mean, "Lowest": lowest}.items():
            table[name][title] = f"{cover[name, group]:.0f} ({cover[NOTHING, group]:.0f})"
    return pd.DataFrame(table).T.rename_axis("Without")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="as for benchmarks.accuracy")
    parser.add_argument("--output", type=Path, default=RESULTS / "ablation.csv")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    tasks = {
        (without, group, *key): (without, group, *key, build)
        for group, problems in groups(options.data).items()
        for key, build in problems.items()
        for without in [NOTHING, *(name for name in SWITCHES if SWITCHES[name].group == group)]
    }
    print(worth(run_missing(evaluate, tasks, COLUMNS, options.output, options.jobs)).to_string())


if __name__ == "__main__":
    main()
