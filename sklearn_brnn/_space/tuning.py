"""The chosen numbers of this stage."""

# A constraint holds if it is met to this share of the size of its terms.
EXACT = 1e-9
# Recorded parts are rounded, so a sum counts as constant while it strays by this share of them.
ROUNDED = 0.01
# Constant sums are sought among at most this many columns, since each takes a regression.
MOST_SUMMED = 100

# In the unit cube: a slab that is thinner than the solver's tolerance is a plane, and points keep
# this far inside a face, so that rounding cannot take them across.
FLAT = 1e-7
INSIDE = 1e-12
# Steps of hit-and-run, beside one for each squared dimension.
LEAST_STEPS = 30

# Rows that are tried against a rule before it counts as impossible, and how many at a time.
MOST_TRIALS = 8_000_000
TRIALS_AT_ONCE = 2**17
# The few rows that a strict rule lets through are spread by this many steps, of these sizes.
WALK_STEPS = 200
WALK_SIZES = (1e-6, 0.5)
