"""
Many coarse runs and a few fine ones
====================================

Put the two codes' results in two columns of y, and leave the fine one empty where it was not run.
The fine output then borrows its shape from the coarse one.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import qmc

from sklearn_brnn import BayesianRegularizedMLPRegressor


def simulate(designs):
    """An oscillator's response. The coarse code is too weak, and drifts with frequency."""
    ratio, damping = designs["frequency"], designs["damping"]
    fine = 1 / np.hypot(1 - ratio**2, 2 * damping * ratio)
    return pd.DataFrame({"coarse": 0.8 * fine + 0.15 * ratio - 0.1, "fine": fine})


def sample(n_designs, seed):
    points = qmc.scale(qmc.LatinHypercube(2, seed=seed).random(n_designs), [0.2, 0.15], [2, 0.5])
    return pd.DataFrame(points, columns=["frequency", "damping"])


X = sample(80, seed=0)
Y = simulate(X)
Y.loc[10:, "fine"] = np.nan

together = BayesianRegularizedMLPRegressor(random_state=0).fit(X, Y)
alone = BayesianRegularizedMLPRegressor(random_state=0).fit(X[:10], Y[["fine"]][:10])
models = {"10 fine runs alone": alone, "with 80 coarse runs": together}

checks, errors = sample(500, seed=1), {}
for name, model in models.items():
    errors[name] = np.sqrt(np.mean((model.predict(checks)[:, -1] - simulate(checks)["fine"]) ** 2))
    print(f"RMSE of the fine output, {name}: {errors[name]:.3f}")

# %%
# Along one slice, with 95% intervals.

line = pd.DataFrame({"frequency": np.linspace(0.2, 2, 200), "damping": 0.2})
figure, ax = plt.subplots(layout="constrained")
for name, model in models.items():
    lower, upper = model.predict_interval(line)
    ax.plot(line["frequency"], model.predict(line)[:, -1], label=name)
    ax.fill_between(line["frequency"], lower[:, -1], upper[:, -1], alpha=0.2, linewidth=0)
ax.plot(line["frequency"], simulate(line)["fine"], "k:", label="the fine code")
ax.set(xlabel="Frequency over the natural one", ylabel="Amplification")
ax.legend()
