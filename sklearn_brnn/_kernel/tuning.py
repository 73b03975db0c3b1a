"""The chosen numbers of this stage. All apply to standardized columns, and priors to logarithms."""

# Length scales lie around sqrt(inputs), where two typical rows are still correlated. Their common
# level may move by this much, and each may stray from it by that much.
LENGTH_LEVEL_SPREAD = 1.0
LENGTH_SPREAD = 1.5
# The main term's variance lies around the target's.
VARIANCE_SPREAD = 2.0
# The other terms start smaller, and are free to vanish or to take over.
TERM_CENTRE = -2.0
TERM_SPREAD = 3.0
# The noise's standard deviation has a gamma prior. Its rate says that in doubt, structure is
# signal. Its power keeps the noise from collapsing, in the members that stand for a noisy target.
NOISE_RATE = 2.0
NOISE_PULL = 0.5
# Below this noise variance, rounding in the kernel matrix takes over.
MIN_NOISE = 1e-10
# Optimizers take finite differences over steps of 1e-8, so a mean may carry this much rounding
# error. One with more is taken from a grid, whose step makes the midpoint rule as good as that.
MAX_ROUNDING = 1e-11
GRID_STEP = 2.0**-12

# Offsets of the length scales and the noise variance: one smooth and noisy, one short and exact.
STARTS = ((0.0, -3.0), (-1.0, -9.0))
# From this many sites on, the first start is enough.
ONE_OPTIMUM_SITES = 150
# L-BFGS stops at this relative gain. Later steps do not show in the predictions, or in a refit's
# score.
TOLERANCE = 1e-5
REFIT_TOLERANCE = 1e-4
MAX_STEPS = 100

# Trends level off this many standard deviations out. A quadratic would explode on a wild row,
# and a tighter limit spoils normally distributed inputs.
TREND_LIMIT = 4.5
# A curve for each input costs a kernel matrix for each.
MAX_ADDITIVE_INPUTS = 32

# Hyperparameters are found on at most this many sites, as the cost grows with the cube.
TUNING_SITES = 400
# On a very wide table they are fewer, so that pairs of sites times inputs stay within this.
TUNING_CELLS = 2e7
# With this many sites for each hyperparameter, leave-one-out is honest without refitting them.
SITES_PER_HYPERPARAMETER = 20
