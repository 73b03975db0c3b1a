"""Networks trained by Levenberg-Marquardt, with precisions that follow the evidence.

Arrays put the restarts of a stack first and the rows of data last: weights are
(restarts, weights) and residuals are (restarts, outputs, rows).
"""
