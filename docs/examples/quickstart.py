"""
Quickstart
==========

Fit scikit-learn's diabetes data with nothing to tune, and check the error bars.
"""

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_brnn import BayesianRegularizedMLPRegressor

X, y = load_diabetes(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

model = BayesianRegularizedMLPRegressor(random_state=0).fit(X_train, y_train)
lower, upper = model.predict_interval(X_test)
coverage = np.mean((lower <= y_test) & (y_test <= upper))

# %%
# For a fair comparison, ``MLPRegressor`` gets scaled data and early stopping.

mlp = MLPRegressor(early_stopping=True, max_iter=2000, random_state=0)
mlp = TransformedTargetRegressor(make_pipeline(StandardScaler(), mlp), transformer=StandardScaler())
mlp.fit(X_train, y_train)

for name, each in [("BayesianRegularizedMLPRegressor", model), ("MLPRegressor", mlp)]:
    print(f"{name:32} test RMSE {root_mean_squared_error(y_test, each.predict(X_test)):.1f}")
print(f"The 95% intervals cover {coverage:.0%} of the {len(y_test)} test rows.")
