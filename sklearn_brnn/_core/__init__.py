"""The mathematics. It knows nothing of scikit-learn, prints nothing and passes immutable records.

Arrays put the restarts of a stack first and the rows of data last: weights are
(restarts, weights) and residuals are (restarts, outputs, rows).
"""
