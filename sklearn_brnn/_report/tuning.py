"""The chosen numbers of this stage."""

# Sites over which importances are averaged.
IMPORTANCE_SITES = 2000

# Of the intervals around leave-one-out predictions.
LOO_CONFIDENCE = 0.95

# A row is marked if chance gives so large a held-out residual in one table out of this many.
MARKED_ONE_IN = 100
# Real residuals have heavier tails than a Gaussian, so that size is multiplied by this.
TAIL_ALLOWANCE = 1.25
# An exact fit's residuals are heavy-tailed. Below this share of the spread, none is a mistake.
SMALLEST_MISTAKE = 0.1

# The share of new rows from the training distribution that `in_domain` rejects.
STRANGE_SHARE = 0.05
# Sites that stand for a long table there, and folds in which they are held out.
DOMAIN_SITES = 2000
DOMAIN_FOLDS = 10
# Inputs that follow each other exactly may still stray by the root of this, in standard deviations.
THINNEST = 1e-3
# A constant input has moved if it differs by more than this share, which single precision keeps.
SAME_VALUE = 1e-6

# Names in one line or table of the summary.
MOST_LISTED = 12
# Targets that it gives a row each, and the inputs that it names for each.
MOST_TARGETS_LISTED = 30
MAIN_INPUTS = 4

# Runs from which the correlation of the targets' errors is taken.
CORRELATED_RUNS = 500
# As many of a measurement's targets are read as there are such runs, within these ends.
READINGS = (12, 48)
