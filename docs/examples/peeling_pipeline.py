"""
Peeling, the scikit-learn way
=============================

The paper's first network again, built from scikit-learn's own parts: scalers divide by the
maxima, and cross-validation on the 13 training angles picks the size.
"""

from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler

from sklearn_brnn import BayesianRegularizedMLPRegressor
from sklearn_brnn.datasets import load_peeling

peeling = load_peeling()
X, Y = peeling.data, peeling.target[:, :2]
train, test = peeling.train_indices, peeling.test_indices

network = BayesianRegularizedMLPRegressor(
    scaling=None,
    prior="shared",
    noise="shared",
    log_scale=None,
    likelihood="gaussian",
    combine="best",
    random_state=0,
)
pipeline = Pipeline(
    [
        ("inputs", MaxAbsScaler()),
        ("targets", TransformedTargetRegressor(network, transformer=MaxAbsScaler())),
    ]
)
search = GridSearchCV(
    pipeline,
    {"targets__regressor__hidden_layer_sizes": [2, 4, 6, 8]},
    scoring="neg_mean_absolute_percentage_error",
    cv=KFold(4, shuffle=True, random_state=0),
).fit(X[train], Y[train])
(size,) = search.best_params_.values()
print("Hidden units:", size)
print("Relative test error in % (u_max, fn_max):")
print((100 * abs(search.predict(X[test]) / Y[test] - 1)).round(2))

# %%
# ``scaling="max"`` does the same in one step. It also keeps the error bars, which
# ``TransformedTargetRegressor`` cannot pass on.

direct = network.set_params(scaling="max", hidden_layer_sizes=size).fit(X[train], Y[train])
print(f"Largest difference: {abs(direct.predict(X) - search.predict(X)).max():.1e}")
