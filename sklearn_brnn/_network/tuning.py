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

# A race's leg has this share of the iterations so far, so a slow drift still shows in it.
LEG_GROWTH = 0.25
# Predictions are compared at this many points, each this far from one row toward another.
PROBES = 256
PROBE_STEP = 0.2
# They have settled if a leg changes them by this multiple of `tol`, in squared errors.
SETTLED = 3.0
# Ranks still change after a cut, so this many restarts stay unless all are behind the processes.
FEWEST_KEPT = 3
# On this many rows, half as many restarts average nearly as well. Pairs of them run a heat first.
LONG_ROWS = 2000
# A long table that still improves after this many iterations is nearly exact. Further ones then
# gain more than averaging does, so only this many restarts go on.
LATE = 150
KEPT_LATE = 2
# The networks are behind if even this many legs as good as the last would not earn them a share.
HOPED_LEGS = 4
# A long table's rows grow by this factor, from no fewer than this many for each weight.
GROWTH = 5
ROWS_PER_WEIGHT = 3
# They grow once a leg lowers the squared error by less than this share, and at the latest after
# this share of `max_iter`.
SLOW_GAIN = 0.1
LAST_GROWTH = 0.8

# The linearized leave-one-out is optimistic where gamma is above this share of the residuals.
TRUSTED_LEVERAGE = 0.1
# Restarts of each refit, so that one poor start does not decide the score, and their limits.
REFIT_RESTARTS = 2
REFIT_TOL = 1e-2
REFIT_MAX_ITER = 100
# This many refitted rows show how optimistic the linearized leave-one-out is for the others.
REFIT_ROWS = 150

# "auto" sizes. The prior switches off spare units, so width costs time rather than accuracy.
UNITS = (12, 20)  # Of one layer, on few rows and on many.
TWO_LAYERS = [(20, 12), (18, 10), (16, 9), (14, 8), (12, 7), (10, 6)]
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
