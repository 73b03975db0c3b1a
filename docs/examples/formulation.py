"""
From no data to a recipe
========================

A formulator's whole campaign: plan the first runs of a coating, learn from each day's results and
failures, weigh hardness against cost, and settle on a recipe that survives errors of dosing.
"""

import numpy as np
import pandas as pd

from sklearn_brnn import BayesianRegularizedMLPRegressor
from sklearn_brnn.design import initial_design, recommend, suggest
from sklearn_brnn.plotting import ParetoDisplay, ProfilerDisplay

BOUNDS = {
    "resin": (30, 75),
    "hardener": (10, 35),
    "filler": (0, 40),
    "solvent": ["water", "ethanol", "acetate"],
    "celsius": {40, 60, 80, 100},
}
MIXTURE = [({"resin": 1, "hardener": 1, "filler": 1}, 100, 100)]
INPUTS, TARGETS = list(BOUNDS), ["hardness", "cost", "viscosity"]
LIMITS = {"viscosity": (None, 900)}
rng = np.random.default_rng(0)


def true_responses(recipes):
    """An invented coating. With much hardener and heat, it gels in the pot and gives nothing."""
    resin, hardener, filler, celsius = (recipes[name] for name in INPUTS if name != "solvent")
    solvent = recipes["solvent"].map({"water": 0, "ethanol": 1, "acetate": 2}).astype(float)
    cure = np.exp(-(((hardener / resin - 0.45) / 0.35) ** 2)) * (1 - np.exp(-celsius / 45))
    responses = {
        "hardness": 20 + 55 * cure + 0.5 * filler - 0.006 * filler**2 + 2 * solvent,
        "cost": 0.05 * resin + 0.12 * hardener + 0.01 * filler + 0.3 * solvent + 0.004 * celsius,
        "viscosity": 400 * np.exp(0.04 * filler - 0.2 * solvent),
    }
    return pd.DataFrame(responses).mask(hardener * celsius > 2300)


def run(recipes, day):
    """Each day's humidity shifts the hardness of all its runs."""
    results = true_responses(recipes)
    results["hardness"] += rng.normal(0, 1) + rng.normal(0, 0.4, len(results))
    results["viscosity"] *= rng.lognormal(0, 0.02, len(results))
    return recipes.join(results).assign(day=day)


def fit(runs):
    model = BayesianRegularizedMLPRegressor(random_state=0)
    return model.fit(runs[INPUTS], runs[TARGETS], groups=runs["day"])


# %%
# Plan 18 runs, and make them on three days. Those that fail stay in the table, without results.

plan = initial_design(BOUNDS, 18, constraints=MIXTURE, random_state=0)
runs = pd.concat([run(plan[day::3], day) for day in range(3)], ignore_index=True)
print(runs.head(6).round(1).to_string(index=False))

# %%
# On each of four more days, ask for five runs that improve the trade of hardness against cost.
# The parts keep their sum, since all runs so far have it.

goal = {"hardness": "maximize", "cost": "minimize"}
for day in range(3, 7):
    batch = suggest(fit(runs), BOUNDS, 5, goal=goal, limits=LIMITS, random_state=day)
    runs = pd.concat([runs, run(batch, day)], ignore_index=True)
model = fit(runs)
print(model.summary())

# %%
# See what each step in hardness costs.

front = ParetoDisplay.from_estimator(
    model, BOUNDS, 6, goal=goal, limits=LIMITS, random_state=0
).result
print(front.X.join(pd.DataFrame(front.mean, columns=TARGETS)).round(1).to_string(index=False))

# %%
# The customer needs a hardness of 70, and the plant doses each part to about half a percent.
# Take the cheapest recipe of which nine batches in ten will pass.

answer = recommend(
    model,
    BOUNDS,
    goal="minimize",
    target="cost",
    limits=LIMITS | {"hardness": (70, None)},
    scatter={"resin": 0.5, "hardener": 0.5, "filler": 0.5},
    random_state=0,
)
print(answer.X.round(1).to_string(index=False))
rows = {name: answer[name][0] for name in ("lower", "mean", "upper")}
print(pd.DataFrame(rows, index=TARGETS).round(2))
print(f"Its chance to pass is {answer.probability[0]:.0%}.")

# %%
# See how each setting moves each response around that recipe.

ProfilerDisplay.from_estimator(model, design=answer.X)
