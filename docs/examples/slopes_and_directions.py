"""
Slopes and directions together
==============================

A solver gives a reactor's conversion and, nearly free, its slopes. Both have numerical noise.
Chemistry says that neither more time nor more heat can lower the conversion.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import qmc

from sklearn_brnn import BayesianRegularizedMLPRegressor


def solve(runs):
    """A first-order reaction: its conversion, and the slopes by minutes and by kelvin."""
    minutes, kelvin = runs["minutes"], runs["kelvin"]
    rate = 0.12 * np.exp(3000 * (1 / 350 - 1 / kelvin))
    left = np.exp(-rate * minutes)
    by_kelvin = left * rate * minutes * 3000 / kelvin**2
    return 1 - left, pd.DataFrame({"minutes": left * rate, "kelvin": by_kelvin})


def sample(n_runs, seed):
    points = qmc.scale(qmc.LatinHypercube(2, seed=seed).random(n_runs), [2, 320], [40, 380])
    return pd.DataFrame(points, columns=["minutes", "kelvin"])


rng, X = np.random.default_rng(0), sample(8, seed=0)
y, slopes = solve(X)
y += rng.normal(0, 0.02, y.shape)
slopes += rng.normal(0, [0.002, 0.0005], slopes.shape)

free = BayesianRegularizedMLPRegressor(random_state=0).fit(X, y)
informed = BayesianRegularizedMLPRegressor(
    monotonic_cst={"minutes": 1, "kelvin": 1}, random_state=0
).fit(X, y, gradients=slopes)
models = {"8 runs": free, "with slopes and directions": informed}

checks, errors = sample(500, seed=1), {}
for name, model in models.items():
    errors[name] = np.sqrt(np.mean((model.predict(checks) - solve(checks)[0]) ** 2))
    print(f"RMSE, {name}: {errors[name]:.3f}")
print(informed.summary())

# %%
# At 365 K, with 95% intervals of the function. The runs end at 40 minutes.

line = pd.DataFrame({"minutes": np.linspace(2, 50, 200), "kelvin": 365.0})
figure, ax = plt.subplots(layout="constrained")
for name, model in models.items():
    lower, upper = model.predict_interval(line, include_noise=False)
    ax.plot(line["minutes"], model.predict(line), label=name)
    ax.fill_between(line["minutes"], lower, upper, alpha=0.2, linewidth=0)
ax.plot(line["minutes"], solve(line)[0], "k:", label="the reaction")
ax.set(xlabel="Minutes", ylabel="Conversion", ylim=(0, 1.3))
ax.legend(loc="lower right")
