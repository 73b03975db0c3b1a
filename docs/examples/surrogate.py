"""
From a table to the best design
===============================

An engineer's whole job: read 24 simulations of a cantilever, look at the fit, rank the inputs,
find the lightest beam that is stiff enough in three batches of runs, and export the model.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import qmc

from sklearn_brnn import BayesianRegularizedMLPRegressor, load, save
from sklearn_brnn.design import suggest
from sklearn_brnn.export import to_source
from sklearn_brnn.plotting import LeaveOneOutDisplay, SobolDisplay

BOUNDS = {
    "width_mm": (20, 60),
    "height_mm": (30, 120),
    "wall_mm": (1.5, 6),
    "metal": ["aluminium", "steel", "titanium"],
}
INPUTS, TARGETS = list(BOUNDS), ["deflection_mm", "mass_kg"]
MOST_DEFLECTION = 3.0


def simulate(designs):
    """Stands in for a costly code: a box beam, 1 m long, with 1 kN at its tip."""
    b, h, t = designs[INPUTS[:3]].to_numpy().T
    modulus = designs["metal"].map({"aluminium": 70e3, "steel": 210e3, "titanium": 110e3})
    density = designs["metal"].map({"aluminium": 2.7e-3, "steel": 7.85e-3, "titanium": 4.5e-3})
    inertia = (b * h**3 - (b - 2 * t) * (h - 2 * t) ** 3) / 12
    return designs.assign(
        deflection_mm=1e3 * 1e3**3 / (3 * modulus * inertia),
        mass_kg=density * 2 * t * (b + h - 2 * t),
    )


def write_first_runs(path):
    """A Latin hypercube, of which one wall thickness was not written down."""
    points = qmc.LatinHypercube(3, seed=0).random(24)
    sizes = qmc.scale(points, *np.array([BOUNDS[name] for name in INPUTS[:3]]).T)
    runs = simulate(pd.DataFrame(sizes, columns=INPUTS[:3]).assign(metal=BOUNDS["metal"] * 8))
    runs.loc[5, "wall_mm"] = np.nan
    runs.to_csv(path, index=False)


# %%
# Read the table, with its text column and its empty cell, and fit it as it is.

with TemporaryDirectory() as folder:
    write_first_runs(Path(folder, "runs.csv"))
    runs = pd.read_csv(Path(folder, "runs.csv"))

model = BayesianRegularizedMLPRegressor(random_state=0).fit(runs[INPUTS], runs[TARGETS])
print(model.summary())

# %%
# Look at the fit: each run, as the other runs predict it.

LeaveOneOutDisplay.from_estimator(model, target="deflection_mm")

# %%
# Rank the inputs.

SobolDisplay.from_estimator(model, BOUNDS, target="deflection_mm", random_state=0)

# %%
# Minimize the mass for a deflection of 3 mm at most, in three batches of four runs.

for batch in range(3):
    designs = suggest(
        model,
        BOUNDS,
        n=4,
        goal="minimize",
        target="mass_kg",
        limits={"deflection_mm": (None, MOST_DEFLECTION)},
        random_state=batch,
    )
    runs = pd.concat([runs, simulate(designs)], ignore_index=True)
    model.fit(runs[INPUTS], runs[TARGETS])
    best = runs[runs["deflection_mm"] <= MOST_DEFLECTION].nsmallest(1, "mass_kg")
    print(f"After {len(runs)} runs, the lightest weighs {best['mass_kg'].item():.3f} kg.")
print(best.round(3).to_string(index=False))

# %%
# Store the model, and write it out as a Fortran subroutine.

save(model, "beam.npz")
source = to_source(load("beam.npz"), "fortran", name="beam")
Path("beam.f90").write_text(source, encoding="utf-8")
print(*source.splitlines()[:12], sep="\n")
