"""
The gecko-peeling study
=======================

The paper's three networks under its own protocol, on our simulation of its model. This prints
Tables 3 to 6, and saves Figs. 4 to 7 in the current folder. With ``--short`` it takes the
paper's sizes as given, and saves one figure.
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

from sklearn_brnn import BayesianRegularizedMLPRegressor, HiddenSizeSearch
from sklearn_brnn.datasets import load_peeling
from sklearn_brnn.plotting import HiddenSizeDisplay, PredictionBandDisplay

SHORT = "--short" in sys.argv
PAPER = BayesianRegularizedMLPRegressor(
    prior="shared",
    noise="shared",
    scaling="max",
    log_scale=None,
    likelihood="gaussian",
    n_restarts=15,
    combine="best",
    max_iter=2000,
    random_state=0,
)
TARGETS = {"I": ["u_max", "fn_max"], "II": ["u_max", "ft_max"], "III": ["u_det", "alpha_det"]}
PAPER_SIZES = {"I": 6, "II": 8, "III": 5}
UNITS = {"u_max": "nm", "fn_max": "nN", "ft_max": "nN", "u_det": "nm", "alpha_det": "degrees"}

peeling = load_peeling(as_frame=True)
train, test = peeling.frame.iloc[peeling.train_indices], peeling.frame.iloc[peeling.test_indices]

# %%
# The size is the smallest on the broad minimum of training error (Fig. 4). The four test
# angles choose nothing.

searches = {}
for name, targets in TARGETS.items():
    sizes = [PAPER_SIZES[name]] if SHORT else None
    search = HiddenSizeSearch(PAPER, sizes=sizes, criterion="mse")
    searches[name] = search.fit(train[["angle"]], train[targets])
models = {name: search.best_estimator_ for name, search in searches.items()}

if not SHORT:
    figure, ax = plt.subplots(layout="constrained")
    for name, search in searches.items():
        HiddenSizeDisplay.from_estimator(search, name=f"Network {name}", ax=ax)
    figure.savefig("peeling_fig4.png")

    last = {
        f"{name}: 1-{model.hidden_layer_sizes_[0]}-2": {"epochs": model.n_iter_}
        | {column: values[-1] for column, values in model.history_.items()}
        | {"stop": model.stop_reason_}
        for name, model in models.items()
    }
    left_out = ["weight_precision", "noise_precision", "log_evidence"]
    print("Table 3: training")
    print(pd.DataFrame(last).drop(left_out).to_string(float_format="{:.3g}".format), end="\n\n")

# %%
# Relative errors at the test angles (Tables 4 to 6).

errors = {}
for name, model in models.items():
    actual = test.set_index("angle")[TARGETS[name]]
    errors[name] = 100 * (actual - model.predict(test[["angle"]])).abs() / actual
errors = pd.concat(errors, axis=1, names=["network", None])
print("Tables 4 to 6: relative test error in %", errors.round(2), sep="\n")
print(f"Worst: {errors.max(axis=None):.2f}%. The paper had 8.52% on its own table.")

# %%
# Predictions with 95% intervals (Figs. 5 to 7).

if SHORT:
    panels = plt.subplots(2, 3, figsize=(11, 6), layout="constrained")[1].T
else:
    panels = [plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")[1] for _ in models]
for (name, model), axes in zip(models.items(), panels, strict=True):
    for target, ax in zip(TARGETS[name], axes, strict=True):
        PredictionBandDisplay.from_estimator(
            model, train[["angle"]], train[TARGETS[name]], target=target, ax=ax,
            X_test=test[["angle"]], y_test=test[TARGETS[name]],
        )  # fmt: skip
        ax.set(
            title=f"Network {name}", xlabel="angle (degrees)", ylabel=f"{target} ({UNITS[target]})"
        )
        if ax is not ax.figure.axes[0]:
            ax.get_legend().remove()
files = ["peeling_bands.png"] if SHORT else [f"peeling_fig{number}.png" for number in (5, 6, 7)]
for file, axes in zip(files, panels, strict=False):
    axes[0].figure.savefig(file)
    print("Saved", file)
