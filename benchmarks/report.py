"""Write the docs' tables and the accuracy figure from the results' CSV files."""

import re
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import gmean

from sklearn_brnn.datasets import load_peeling

from . import answers, campaigns, fronts, knowledge
from .ablation import worth
from .optima import PROBLEMS
from .peers import OURS, PEERS
from .problems import SET_ASIDE, SIMULATOR_SUITES
from .records import IMAGES, RESULTS

NAMES = {
    "brnn": "Ours",
    "brnn_0.2.0": "Release 0.2.0",
    "gp": "Matern GP",
    "evidence_gp": "GP by evidence",
    "kriging": "Kriging",
    "egobox": "egobox",
    "r_brnn": "R's brnn",
    "ridge": "Ridge",
    "quadratic": "Quadratic",
    "extra_trees": "Extra trees",
    "trainbr_model": "trainbr's model",
    "mlp_tuned": "MLP, tuned",
    "brnn_encoded": "Ours, encoded",
    "brnn_complete_rows": "Ours, complete rows",
    "brnn_one_by_one": "Ours, by target",
    "brnn_constant_noise": "Ours, constant noise",
    "gp_encoded": "Matern GP, encoded",
    "boosting": "Boosting",
}
SUITES = {
    "exact": "Exact simulators",
    "dense": "Many exact runs",
    "noisy": "Noisy simulators",
    "tables": "Real tables",
}
AS_GRIDS = {"named_size", "size_search", "release", "wide_tables", "field"}
AS_GRIDS |= {"iteration", "against_a_process"}
BIGGEST_WIN = 4  # So that a few easy problems cannot carry the mean.


def cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    if not np.isfinite(value):
        return "-" if np.isnan(value) else "never"
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def markdown(table: pd.DataFrame) -> str:
    table = table.reset_index()
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(cell, row)) + " |" for row in rows)


def by_method(results: pd.DataFrame, column: str) -> pd.DataFrame:
    """Means over draws, as problems by methods."""
    table = results.pivot_table(column, "problem", "method").rename_axis("Problem")
    return table[[method for method in NAMES if method in table]]


def over(table: pd.DataFrame, peers: list[str]) -> pd.DataFrame:
    """Each method's figure over that of the best of these peers."""
    return table.div(table[peers].min(axis=1), axis=0).clip(lower=1 / BIGGEST_WIN)


def peers_of(results: pd.DataFrame) -> list[str]:
    return PEERS[results["suite"].iloc[0]]


def ratios_to(results: pd.DataFrame, rivals: list[str] | None = None) -> dict[str, object]:
    errors = by_method(results, "error")
    figures: dict[str, object] = {"Problems": len(errors)}
    usual = {"the Matern GP": ["gp"], "the best peer": peers_of(results)}
    for name, peers in (
        {NAMES[each].replace("Release ", ""): [each] for each in rivals} if rivals else usual
    ).items():
        ratios = over(errors, peers)["brnn"]
        figures[f"Over {name}"] = f"{gmean(ratios):.2f} ({ratios.median():.2f}, {ratios.max():.2f})"
    return figures


def interval_figures(results: pd.DataFrame) -> pd.DataFrame:
    cover = 100 * by_method(results, "cover95")
    shown = ["brnn", "gp", "evidence_gp", "egobox"]
    figures = {
        "50% cover": 100 * by_method(results, "cover50").mean(),
        "95% cover": cover.mean(),
        "Worst problem": cover.min(),
        "Score": over(by_method(results, "interval_score"), ["gp"]).apply(gmean),
    }
    return pd.DataFrame(figures).filter(shown, axis=0).rename(NAMES)


def plot_ratios(suites: dict[str, pd.DataFrame]) -> None:
    figure, grid = plt.subplots(2, len(suites), figsize=(13, 6), sharey=True, layout="constrained")
    for axes, (title, results) in zip(grid.T, suites.items(), strict=True):
        aside = results.groupby("problem")["aside"].first()
        for ax, peers in zip(axes, (["gp"], peers_of(results)), strict=True):
            ratios = over(by_method(results, "error"), peers)["brnn"].sort_values()
            for label, chosen in [("For tuning", ~aside), ("Set aside", aside)]:
                ranks = np.flatnonzero(chosen[ratios.index])
                ax.scatter(ranks + 1, ratios.iloc[ranks], s=14, label=label)
            ax.axhline(1, color="black", lw=1)
            ax.set_yscale("log", base=2)
            ax.yaxis.set_major_formatter("{x:g}")
        axes[0].set_title(title)
        axes[1].set_xlabel("Problems, from our best to our worst")
    grid[0, 0].set_ylabel("Error over the Matern GP's")
    grid[1, 0].set_ylabel("Error over the best peer's")
    grid[0, 0].legend()
    figure.savefig(IMAGES / "accuracy.png", dpi=100)


def accuracy_tables() -> dict[str, pd.DataFrame]:
    results = pd.concat(pd.read_csv(RESULTS / f"{file}.csv") for file in ("ours", "peers"))
    results["aside"] = results["source"].isin(SET_ASIDE)
    suites = {title: results[results["suite"] == suite] for suite, title in SUITES.items()}
    aside = {title: rows[rows["aside"]] for title, rows in suites.items()}
    plot_ratios(suites)

    def by_suite(function, parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
        return pd.DataFrame({title: function(rows) for title, rows in parts.items()})

    def of_peers(rows: pd.DataFrame) -> pd.Series:
        return over(by_method(rows, "error"), ["gp"]).apply(gmean).rename(NAMES)

    def intervals(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
        each = {title: interval_figures(rows) for title, rows in parts.items()}
        return pd.concat(each, names=["Suite", "Method"])

    tables, uci = suites["Real tables"], results[results["suite"] == "uci"]
    errors = by_method(tables, "error")
    each = {
        "Rows": tables.groupby("problem")["rows"].max(),
        "Set aside": tables.groupby("problem")["aside"].first().map({True: "yes", False: ""}),
        "Over the Matern GP": over(errors, ["gp"])["brnn"],
        "Over the best peer": over(errors, PEERS["tables"])["brnn"],
        "Best peer": errors[PEERS["tables"]].idxmin(axis=1).map(NAMES),
        "95% cover": 100 * by_method(tables, "cover95")["brnn"],
    }
    dense = suites["Many exact runs"]
    fewest = dense["rows"] == dense.groupby("source")["rows"].transform("min")
    by_runs = {
        f"{runs}{part}": dense[chosen & among]
        for runs, chosen in zip(SIMULATOR_SUITES["dense"][0], (fewest, ~fewest), strict=True)
        for part, among in [(", set aside", dense["aside"]), (", all", True)]
    }
    return {
        "many_runs": by_suite(
            partial(ratios_to, rivals=["egobox", "brnn_0.2.0"]), by_runs
        ).T.rename_axis("Runs per input"),
        "over_release": by_suite(
            partial(ratios_to, rivals=["brnn_0.2.0"]), suites | {"UCI": uci}
        ).T.rename_axis("All problems"),
        "headline": by_suite(ratios_to, aside).T.rename_axis("Set aside"),
        "all_problems": by_suite(ratios_to, suites).T.rename_axis("All problems"),
        "peers": by_suite(of_peers, aside).filter(NAMES.values(), axis=0).rename_axis("Method"),
        "intervals": intervals(aside),
        "all_intervals": intervals(suites),
        "tables": pd.DataFrame(each).sort_values("Over the Matern GP").rename_axis("Table"),
        "uci": by_method(uci, "rmse")
        .rename(columns=NAMES)
        .assign(**{"Our 95% cover": 100 * by_method(uci, "cover95")["brnn"]}),
        "seconds": pd.DataFrame(
            {runs: by_method(rows, "seconds").median() for runs, rows in by_runs.items()}
        )
        .loc[["brnn", *PEERS["dense"]]]
        .filter(like="all")
        .rename(index=NAMES, columns=lambda runs: runs.replace(", all", " runs per input"))
        .rename_axis("Method"),
    }


def lab_tables() -> dict[str, pd.DataFrame]:
    tables = {}
    for suite, rows in pd.read_csv(RESULTS / "lab_tables.csv").groupby("suite"):
        errors, cover = by_method(rows, "rmse"), 100 * by_method(rows, "cover95")
        table = errors.rdiv(errors["brnn"], axis=0).drop(columns="brnn").rename(columns=NAMES)
        table["Our 95% cover"] = cover["brnn"]
        if "noise" in suite:
            scores = by_method(rows, "interval_score")
            table["Interval score"] = scores["brnn"] / scores["brnn_constant_noise"]
        if suite == "varying noise":
            loud = 100 * by_method(rows, "cover_loud")
            table["Noisiest fifth"] = loud["brnn"]
            table["Under constant noise"] = loud["brnn_constant_noise"]
        tables[suite.replace(" ", "_")] = table
    return tables


def spread(groups) -> pd.DataFrame:
    return groups.agg(Cases="size", Lowest="min", Median="median", Highest="max")


def beside_the_paper() -> dict[str, pd.DataFrame]:
    """The paper's figures are those that are legible in it."""
    table = load_peeling(as_frame=True).frame
    simulation = {
        "`u_det` at 10 to 35 degrees (nm)": [
            "393, 263, 199, 161, 136, 119",
            ", ".join(f"{value:.1f}" for value in table["u_det"][:6]),
        ],
        "`u_max` at 10 degrees (nm)": ["41 to 42", f"{table['u_max'][0]:.1f}"],
        "`alpha_det` (degrees)": [
            "25.4 to 25.7",
            "{:.2f} to {:.2f}".format(*table["alpha_det"].agg(["min", "max"])),
        ],
    }
    study = pd.read_csv(RESULTS / "peeling_study.csv").query("seed == 0").dropna()
    ours = [each.split() for each in study["units_gamma_epochs"].item().split(";")]
    theirs = [["6", "about 19", "717"], ["8", "not legible", "1992"], ["5", "14.2", "1000"]]
    networks = pd.DataFrame(theirs) + " / " + pd.DataFrame(ours)
    networks.columns = [f"{name}, paper / ours" for name in ("Units", "Gamma", "Epochs")]
    return {
        "peeling_simulation": pd.DataFrame(simulation, ["Paper", "Ours"]).T.rename_axis("Figure"),
        "peeling_networks": networks.set_axis(["I", "II", "III"]).rename_axis("Network"),
    }


def decision_tables() -> dict[str, pd.DataFrame]:
    design, joint, curves = (
        pd.read_csv(RESULTS / f"{n}.csv") for n in ("design", "joint", "curves")
    )
    runs, explored = (design[design["goal"] == goal] for goal in ("minimize", "explore"))
    methods = {
        "brnn": "Ours",
        "brnn_0.2.0": "Release 0.2.0",
        "peer": "Peer",
        "hypercube": "Hypercube",
    }
    gaps = runs.pivot_table("value", "problem", "method", "median").loc[
        list(PROBLEMS), list(methods)
    ]
    gaps = gaps.map(lambda gap: f"{gap:.2g}" if np.isfinite(gap) else "none feasible")
    limits = [problem(np.array(problem.bounds).T).shape[1] - 1 for problem in PROBLEMS.values()]
    errors = explored.pivot_table("value", "problem", "method", gmean)
    ratios = errors[["brnn", "brnn_0.2.0"]].div(errors["hypercube"], axis=0)
    ratios.loc["Geometric mean"] = gmean(ratios)

    pairs = joint[joint["check"] == "differences"].pivot_table("value", "problem", "figure")
    by_suite = 100 * pairs.groupby(pairs.index.str.split(":").str[0].map(SUITES)).agg(
        ["mean", "min"]
    )
    titles = {"far": "Far pairs", "near": "Near pairs", "in_domain": "In the domain"}
    held = {
        title: by_suite[name].apply("{0[mean]:.0f} ({0[min]:.0f})".format, axis=1)
        for name, title in titles.items()
    }
    sobol = joint[joint["check"] == "sobol"].pivot_table("value", "problem", "figure")
    ours, release, peer = (
        curves[curves["method"] == m].groupby("problem") for m in (*OURS, "gp_on_components")
    )
    return {
        "optimizing": gaps.rename(columns=methods).assign(Limits=limits).rename_axis("Problem"),
        "exploring": ratios.rename(columns=NAMES).rename_axis("Simulator"),
        "differences": pd.DataFrame(held).rename_axis("Set aside"),
        "sobol": pd.DataFrame(
            {"95% cover": 100 * sobol["cover"], "Mean width": sobol["width"]}
        ).rename_axis("Function, runs per input"),
        "curve_errors": pd.DataFrame(
            {
                "Components": ours["outputs"].max().astype(int),
                "Over the GP's": ours["rmse"].mean() / peer["rmse"].mean(),
                "Over 0.2.0's": ours["rmse"].mean() / release["rmse"].mean(),
                "95% cover": 100 * ours["cover95"].mean(),
            }
        ).rename_axis("Problem"),
    }


def plot_time_and_error(rows: pd.DataFrame) -> None:
    rows = rows.join(
        rows["Case"].str.split("/", expand=True).set_axis(["problem", "method", "n"], axis=1)
    )
    figure, grid = plt.subplots(2, 3, figsize=(12, 6.4), sharex=True, layout="constrained")
    methods = [method for method in NAMES if method in set(rows["method"])]
    for axes, (problem, own) in zip(
        grid.T, rows.astype({"n": int}).groupby("problem"), strict=True
    ):
        for ax, kind in zip(axes, ("seconds", "error"), strict=True):
            table = own[own["Figure"] == kind].pivot(index="n", columns="method", values="Value")
            for method in filter(table.columns.__contains__, methods):
                ax.loglog(
                    table[method],
                    "o-",
                    color=f"C{methods.index(method)}",
                    ms=4,
                    lw=2.5 if method == "brnn" else 1,
                    label=NAMES[method],
                )
        axes[0].set_title(problem)
        axes[1].set_xlabel("Rows")
        axes[1].set_ylim(top=2)  # A quadratic can explode.
        axes[1].yaxis.set_major_formatter("{x:g}")
    grid[0, 0].set_ylabel("Seconds to fit")
    grid[1, 0].set_ylabel("Test RMSE over the target's spread")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=7)
    figure.savefig(IMAGES / "time_and_error.png", dpi=100)


def other_tables() -> dict[str, pd.DataFrame]:
    robustness, study, mesh, speed = (
        pd.read_csv(RESULTS / f"{name}.csv").rename(columns=str.capitalize)
        for name in ("robustness", "peeling_study", "peeling_mesh", "speed")
    )
    methods = study.groupby("Method", sort=False)
    tables = {
        "robustness": spread(robustness.groupby("Figure", sort=False)["Value"]),
        "peeling_study": spread(methods["Worst"])
        .rename(columns={"Cases": "Seeds"})
        .assign(**{"95% cover": 100 * methods["Cover95"].mean()}),
        "ablation": worth(pd.read_csv(RESULTS / "ablation.csv")),
        "peeling_mesh": mesh.set_index("Mesh").rename(columns=str.lower).map("{:.2f}".format),
    }
    tables |= knowledge.tables(pd.read_csv(RESULTS / "knowledge.csv"))
    for name, part in {"campaigns": campaigns, "fronts": fronts, "answers": answers}.items():
        tables |= part.tables(pd.read_csv(RESULTS / f"{name}.csv"))
    ratios = robustness.query("Check == 'leave_one_out'")["Value"]
    close = {"Problems": [len(ratios)], "Within 25%": [int(ratios.between(0.75, 1.25).sum())]}
    tables["leave_one_out"] = pd.DataFrame(close).set_index("Problems")
    plot_time_and_error(speed[speed["Part"] == "time_and_error"])
    speed["Part"] = speed["Part"].replace(["short_tables", "long_tables", "curves"], "release")
    for part, rows in speed.groupby("Part"):
        tables[part] = rows.set_index("Case")[["Figure", "Value"]]
        if part in AS_GRIDS:
            wide = rows.pivot(index="Case", columns="Figure", values="Value")
            tables[part] = wide.loc[rows["Case"].unique(), rows["Figure"].unique()]
    return tables


def main() -> None:
    tables = (
        accuracy_tables() | lab_tables() | decision_tables() | beside_the_paper() | other_tables()
    )
    marked = re.compile(r"(<!-- table (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in [*IMAGES.parent.glob("*.md"), IMAGES.parents[1] / "README.md"]:
        text = page.read_text("utf-8")
        text = marked.sub(lambda m: f"{m[1]}\n{markdown(tables[m[2]])}\n\n{m[3]}", text)
        page.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
