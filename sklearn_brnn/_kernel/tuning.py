"""The chosen numbers of this stage. All apply to standardized columns, and priors to logarithms."""

# Each length scale may stray by the first number from their common level, whose variance is the
# second. The bounds only keep trial steps from overflowing.
LENGTH_PRIOR = (1.2, 1.0, (-6, 9))
# The same for the logits of the inputs' shares in an ANOVA term.
SHARE_PRIOR = (1.5, 9.0, (-14, 14))
# A level's length scale may stray by this from its category's: some levels differ more than others.
LEVEL_SPREAD = 1.0
# The trends start smaller than the target's variance, and are free to vanish or to take over.
TREND_PRIOR = (-2.0, 3.0)
VARIANCE_BOUNDS = (-20, 9)
# Below this noise variance, rounding in the kernel matrix takes over.
MIN_NOISE = 1e-11
# Optimizers take finite differences over steps of 1e-8, so a mean may carry this much rounding
# error. One with more is taken from a grid, whose step makes the midpoint rule as good as that.
MAX_ROUNDING = 1e-11
GRID_STEP = 2.0**-12

# A warp's slope may change by e to this power over the data.
MAX_CURVATURE = 20.0
# The step of a finite difference.
DIFFERENCE_STEP = 1e-4
# Below this condition number of a Cholesky factor, a product with its inverse keeps ten digits.
WELL_CONDITIONED = 1e3

# A measured slope is matched by a central difference over this many of its input's spreads.
SLOPE_STEP = 0.01
# The noise variance of each input's slopes. They may be exact for one input and wrong for another.
SLOPE_NOISE_PRIOR = (-5.0, 3.0, 36.0)

# The search for the mode starts from these log noise variances. From a larger one for the slopes,
# it would settle on their finer structure as noise.
FIRST_NOISE = -3.0
FIRST_SLOPE_NOISE = -7.0
# A fresh search starts this far below the pilot's, as another kernel may explain what that left.
NOISE_DROP = 5.0
# The search stops when a step promises less log posterior than this. At 0.01 it often stops on a
# saddle, with gains of 20 to come.
TOLERANCE = 1e-4
# No hyperparameter moves further at once. A step that loses is shortened by the second factor.
LONGEST_STEP = 2.0
RETREAT = 0.3
# In a fresh search, lengths and shares start with this extra curvature, which halves at every step.
# An interaction that is switched off while most of the signal still counts as noise stays off.
FIRST_RESTRAINT = 100.0
MAX_STEPS = 100

# Trends level off this many standard deviations out. A quadratic would explode on a wild row,
# and a tighter limit spoils the tails of logged inputs.
TREND_LIMIT = 6.5
# An ANOVA term costs a kernel matrix for each input.
MAX_ANOVA_INPUTS = 32

# With this many sites for each hyperparameter, leave-one-out at their mode is honest.
SITES_PER_HYPERPARAMETER = 10
# Otherwise a chain makes this many draws. Its leaps start at this length, which adapts so that this
# share of its trajectories is accepted.
DRAWS = 12
FIRST_LEAP = 0.5
ACCEPTED = 0.7
# There, the noise's prior counts as a normal one of this spread.
NOISE_SPREAD = 3.0
# Among more length scales, a chain stays by those that fit the noise. Folds take its place.
MAX_CHAINED_LENGTHS = 32

# Hyperparameters are found on at most this many sites and slopes, as the cost grows with the cube.
TUNING_SITES = 400
TUNING_SLOPES = 100
# Rows times sites of a kernel matrix that stays in the cache.
BLOCK_CELLS = 50_000
