"""The chosen numbers of this stage. Variances are those of standardized columns."""

# Starts, from the most timid to the boldest. Bold ones find fine structure that early
# regularization would flatten, and timid ones do not fit noise.
HOLD = (0, 30)  # Steps before the precisions adapt.
LOG_SIGNAL_TO_NOISE = (0.5, 3.2)  # To base 10, assumed until then.
STEEPNESS = (0.5, 1.6)  # Of the first layer.
# A network picks its directions to suit the noise, which gamma does not count. It is inflated
# by this much times the square root of the noise's share of the target's spread.
CAUTION = (2.2, 0.6)
FIRST_BOLDNESS = 0.7

# Each input's precision is drawn toward the inputs' common one as if by this many weights.
POOLING = 0.003
# Unchecked, ever larger later weights trade against ever smaller first ones. Their variance may
# be a tenth of the root of the signal-to-noise ratio, within these bounds.
LATER_VARIANCE = (3.0, 100.0)

# A slope is matched by a central difference over this many of its input's standard deviations.
SLOPE_STEP = 1e-4

# The prior of a weight that must keep its sign falls to zero as this power of it. With none,
# steps stall at zero. With more, weights that the data leave open are pushed too far out.
BARRIER = 0.03

# Heavy tails, but a finite variance.
STUDENT_DOF = 4.0
# Beyond this ratio of variances, rounding in the Hessian drowns the prior.
MAX_SIGNAL_TO_NOISE = 1e10

# A bend of the step that is longer than this share of it is not a small correction.
MAX_BEND = 0.75
# Iterations over which `tol` is judged, and without higher evidence after which a cycle ends.
WINDOW = 10
PATIENCE = 80
# A fit that `max_iter` cuts short warns if its error still moves by this share in a window.
UNFINISHED_DRIFT = 0.05

# A restart's share goes about as its error to minus a power, since Laplace's approximation is too
# rough to take the evidence at its word. The power is this times the root of the rows, within
# bounds: on a long table, a restart that fits noise has hardly more error than the noise itself.
INVERSE_TEMPERATURE = 0.4
INVERSE_TEMPERATURE_BOUNDS = (8.0, 40.0)
# A smaller share of the largest does not pay for its memory and prediction time.
NEGLIGIBLE_SHARE = 0.01

# Iterations of a race's first rung. No start holds its precisions for longer.
FIRST_RUNG = HOLD[1]
# Restarts that go on from a part of a long table to all its rows.
SURVIVORS = 3
# After each rung, the networks go on only if their held-out error is within this factor of earning
# a share. Where the first rung has several stacks, the first of them scouts ahead.
HOPE = (20.0, 4.0, 1.5)
SCOUTS_HOPE = 100.0
# A long table starts on one row in so many, within these bounds, as leaves this many for each
# weight. The rest join once the error has stopped moving by UNFINISHED_DRIFT, or after this share
# of `max_iter`.
GROWTH = (2, 5)
ROWS_PER_WEIGHT = 2
EARLY = 0.8

# The linearized leave-one-out is optimistic where gamma is above this share of the residuals.
TRUSTED_LEVERAGE = 0.1
# Restarts of each refit, so that one poor start does not decide the score, and their limits.
REFIT_RESTARTS = 2
REFIT_TOL = 1e-2
REFIT_MAX_ITER = 100
# This many refitted rows show how optimistic the linearized leave-one-out is for the others.
# Where most are slopes, this many must be values.
REFIT_ROWS = 150
REFIT_SITES = 15

# "auto" sizes. The prior switches off spare units, so width costs time rather than accuracy.
UNITS = (12, 20)  # Of one layer, on few rows and on many.
TWO_LAYERS = [(20, 12), (18, 10), (16, 9), (14, 8), (12, 7), (10, 6)]
MONOTONE_LAYERS = (8, 5)
MANY_ROWS = 200
WEIGHTS_PER_ROOT_ROW = 10
WEIGHT_BUDGET = (190, 1500)
# A second layer pays once rows times the signal-to-noise ratio can determine it.
DEEP_INFORMATION = 4000
# Outputs share one Gram matrix only under a single layer.
MAX_DEEP_OUTPUTS = 3

# Single precision halves a Gram matrix's time. Its rounding, which is below this share of the
# diagonal, would drown the prior once rows times the signal-to-noise ratio pass the second number.
SINGLE_JITTER = 2e-6
SINGLE_INFORMATION = 1e6

# A stack shares Python's overhead among restarts. It grows to about this many operations a step.
STACK_WORK = 6e6
# Rows are taken in blocks that stay in the cache. Past that many signals, forward passes are
# repeated rather than kept.
BLOCK_ROWS = 4096
MAX_CACHED_SIGNALS = 2_500_000
