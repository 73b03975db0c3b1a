"""
From a table to a Fortran surrogate
===================================

An engineer's whole job: fit 15 simulations of a cantilever, choose more where the model is
least sure, find the lightest beam that is stiff enough, and export the model.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.optimize import NonlinearConstraint, minimize
from scipy.stats import qmc

from sklearn_brnn import BayesianRegularizedMLPRegressor, load, save
from sklearn_brnn.export import to_source
from sklearn_brnn.plotting import TrainingDisplay

INPUTS = ["width_mm", "height_mm", "wall_mm"]
LOW, HIGH = [20, 30, 1.5], [60, 120, 6]


def simulate(designs):
    """Stands in for a costly code: a steel box beam, 1 m long, with 1 kN at its tip."""
    b, h, t = designs[INPUTS].to_numpy().T
    inertia = (b * h**3 - (b - 2 * t) * (h - 2 * t) ** 3) / 12
    return designs.assign(
        deflection_mm=1e3 * 1e3**3 / (3 * 210e3 * inertia),
        mass_kg=7.85e-3 * 2 * t * (b + h - 2 * t),
    )


def sample(n_designs, seed):
    points = qmc.LatinHypercube(3, seed=seed).random(n_designs)
    return pd.DataFrame(qmc.scale(points, LOW, HIGH), columns=INPUTS)


# %%
# Read the table, fit it, and read the summary. Relative errors matter here, so it
# asks for logarithms.

with TemporaryDirectory() as folder:
    simulate(sample(15, seed=0)).to_csv(Path(folder, "runs.csv"), index=False)
    runs = pd.read_csv(Path(folder, "runs.csv"))

model = BayesianRegularizedMLPRegressor(log_scale="both", warm_start=True, random_state=0)
model.fit(runs[INPUTS], runs.drop(columns=INPUTS))
TrainingDisplay.from_estimator(model)
print(model.summary())

# %%
# Simulate where the model is least sure, and go on from the earlier fit.

checks = simulate(sample(200, seed=1))
for added in range(9):
    if added:
        candidates = sample(300, seed=1 + added)
        mean, std = model.predict(candidates, return_std=True)
        least_sure = candidates.iloc[[(std / mean).sum(axis=1).argmax()]]
        runs = pd.concat([runs, simulate(least_sure)])
        model.fit(runs[INPUTS], runs.drop(columns=INPUTS))
    if added % 4 == 0:
        error = abs(model.predict(checks[INPUTS]) / checks.drop(columns=INPUTS) - 1)
        print(f"{len(runs)} runs: worst error on 200 other designs {error.max(axis=None):.2%}")

# %%
# Minimize the mass for a deflection of 3 mm at most, with exact gradients.


def as_row(x):
    return pd.DataFrame([x], columns=INPUTS)


stiff_enough = NonlinearConstraint(
    lambda x: model.predict(as_row(x))[0, 0],
    lb=-np.inf,
    ub=3.0,
    jac=lambda x: model.predict_gradient(as_row(x))[0, 0],
)
best = minimize(
    lambda x: model.predict(as_row(x))[0, 1],
    x0=np.mean([LOW, HIGH], axis=0),
    jac=lambda x: model.predict_gradient(as_row(x))[0, 1],
    bounds=list(zip(LOW, HIGH, strict=True)),
    constraints=stiff_enough,
    method="SLSQP",
)
print("The best design, checked by one more simulation:")
print(simulate(as_row(best.x)).round(3).to_string(index=False))

# %%
# Store the model, and write it out as a Fortran subroutine.

save(model, "beam.npz")
source = to_source(load("beam.npz"), "fortran", name="beam")
Path("beam.f90").write_text(source, encoding="utf-8")
print(*source.splitlines()[:10], sep="\n")
