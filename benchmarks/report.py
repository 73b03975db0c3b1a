"""Write the docs' tables and the accuracy figure from the results' CSV files."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import gmean

from .records import IMAGES, RESULTS

NAMES = {
    "brnn": "Ours",
    "gp": "Gaussian process",
    "trainbr_model": "trainbr's model",
    "mlp_tuned": "MLP, tuned",
    "mlp": "MLP, default",
    "boosting": "Boosting",
}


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
    return table[[method for method in NAMES if method in table]].rename(columns=NAMES)


def plot_ratios(ratios: pd.DataFrame) -> None:
    ratios = ratios.sort_values("Ours", ascending=False)
    figure, ax = plt.subplots(figsize=(7.5, 9), layout="constrained")
    for name, marker in zip(ratios.columns.drop("Gaussian process"), "o^s+x", strict=True):
        style = {"zorder": 3} if name == "Ours" else {"alpha": 0.6, "s": 18}
        ax.scatter(ratios[name], ratios.index, marker=marker, label=name, **style)
    ax.axvline(1, color="black", lw=1)
    ax.set(xscale="log", xlabel="Test RMSE over the Gaussian process's (lower is better)")
    ax.grid(axis="y", alpha=0.3)
    ax.margins(y=0.02)
    figure.legend(loc="outside upper center", ncols=5, columnspacing=0.8, handletextpad=0.1)
    figure.savefig(IMAGES / "accuracy.png", dpi=100)


def accuracy_tables() -> dict[str, pd.DataFrame]:
    results = pd.read_csv(RESULTS / "accuracy.csv")
    small, uci = (results[results["suite"] == suite] for suite in ("small", "uci"))
    rmse, cover95 = by_method(small, "rmse"), 100 * by_method(small, "cover95")
    ratios = rmse.div(rmse["Gaussian process"], axis=0)
    plot_ratios(ratios)
    overall = {
        "Geometric mean": ratios.apply(gmean),
        "Median": ratios.median(),
        "Worst": ratios.max(),
        "Median seconds": by_method(small, "seconds").median(),
    }
    misses = small.groupby("method")["worst_miss"].max().dropna().rename(NAMES)
    intervals = {f"{n}% cover": 100 * by_method(small, f"cover{n}").mean() for n in (50, 80, 95)}
    intervals |= {"95%, worst problem": cover95.min(), "Worst miss, in std": misses}
    each = {
        "Rows": small.groupby("problem")["rows"].max(),
        "RMSE": rmse["Ours"],
        "Over GP's": ratios["Ours"],
        "95% cover": cover95["Ours"],
        "Seconds": by_method(small, "seconds")["Ours"],
    }
    return {
        "small": pd.DataFrame(overall).rename_axis("Method"),
        "intervals": pd.DataFrame(intervals).rename_axis("Method"),
        "problems": pd.DataFrame(each).sort_values("Over GP's").rename_axis("Problem"),
        "uci_rmse": by_method(uci, "rmse"),
        "uci_likelihood": by_method(uci, "log_likelihood"),
    }


def spread(groups) -> pd.DataFrame:
    return groups.agg(Cases="size", Lowest="min", Median="median", Highest="max")


def other_tables() -> dict[str, pd.DataFrame]:
    robustness, study, mesh, speed = (
        pd.read_csv(RESULTS / f"{name}.csv").rename(columns=str.capitalize)
        for name in ("robustness", "peeling_study", "peeling_mesh", "speed")
    )
    methods = study.groupby("Method", sort=False)
    tables = {
        "robustness": spread(robustness.groupby("Figure", sort=False)["Value"]),
        "peeling_study": spread(methods["Worst"])
        .drop(columns="Cases")
        .assign(**{"95% cover": 100 * methods["Cover95"].mean()}),
        "peeling_mesh": mesh.set_index("Mesh").rename(columns=str.lower).map("{:.2f}".format),
    }
    for part, rows in speed.groupby("Part"):
        tables[part] = rows.set_index("Case")[["Figure", "Value"]]
        if part in ("iteration", "time_to_error"):
            wide = rows.pivot(index="Case", columns="Figure", values="Value")
            tables[part] = wide.loc[rows["Case"].unique(), rows["Figure"].unique()]
    return tables


def main() -> None:
    tables = accuracy_tables() | other_tables()
    marked = re.compile(r"(<!-- table (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in IMAGES.parent.glob("*.md"):
        text = page.read_text("utf-8")
        text = marked.sub(lambda m: f"{m[1]}\n{markdown(tables[m[2]])}\n\n{m[3]}", text)
        page.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
