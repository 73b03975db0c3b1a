"""The chosen numbers of this stage. Distances are in the unit cube of the bounds."""

# Functions that are drawn: to weigh improvements, and to estimate correlations, which needs more.
OPTIMIZING_DRAWS = 256
LEARNING_DRAWS = 1024
NOISE_DRAWS = 128
# A function of more targets than this is optimized on fewer.
FIELD_TARGETS = 200
FIELD_DRAWS = 64
# This share of the draws at each end is held back. Under a logarithm, one could outweigh the rest.
TRIMMED = 0.005
# Goals at most, and the directions over which their hypervolume is averaged.
MOST_GOALS = 4
DIRECTIONS = 1024
# The hypervolume counts from this share of the predicted front's width below it. That front ends
# where a goal gains less than this share of what the others lose.
BELOW_FRONT = 0.1
LEAST_TRADE = 0.02
# Drawn values, and scattered copies of rows, that are held at once.
MOST_CELLS = 2**23
MOST_COPIES = 2**15
# The share of the rows, those closest to a level or to the limits, that count as being there.
CLOSEST = 0.02
# Targets, evenly spread, that stand for a longer curve when the goal is to explore.
EXPLORED_TARGETS = 8

# Points that are spread over the bounds at first. Then rounds of further ones near the best.
SPREAD_POINTS = 1024
ON_A_FACE = 0.04  # The share of them at each end of each input.
ROUNDS = 6
LOCAL_POINTS = 256
# Those are steps of this range of sizes, or are drawn among this many good points.
STEPS = (3e-4, 0.3)
ELITE = 12
# Of a longer list of candidates or of runs, only this many are weighed against each other.
MOST_ROWS = 2048
# So many runs, pending ones included, use up much of what the draws can tell.
MOST_RUNS = 500

# A search that must close in has so many more rounds for each input.
ROUNDS_PER_INPUT = 2

# `recommend` searches with few draws and few scattered copies of each row. It ends with many, in
# so many rounds of so many steps. Its steps are for every four designs.
ROUGH_DRAWS, ROUGH_COPIES = 64, 32
FINE_DRAWS, FINE_COPIES, FINE_ROUNDS, FINE_STEPS = 1024, 512, 8, 48

# Runs of one batch keep this share of the distance that an even spread of them would have.
SPACING = 0.05
# That is waived for one that improves on the others by this share of the target's range, in this
# share of the draws. Beside a limit, one try in a batch is too few.
MATERIAL = 1e-3
HOPEFUL = 0.2
# Rows are the same run if they differ by less than this share of each column's range.
SAME_RUN = 1e-6

# The share of the variance that a first design takes for noise, so that rounding cannot decide.
FIRST_NOISE = 1e-6

# The process that tells where runs fail: its length scales, in typical distances from the centre,
# and the share of its variance over which an edge is blurred. It is fitted to at most so many runs.
EDGE_LENGTHS = (0.7, 2.0, 6.0)
EDGE_BLUR = 1e-5
EP_SWEEPS = 25
CLASSIFIED_RUNS = 300
# Beside an edge, the risky side always promises more. So a run must have this chance of running,
# if any has. One in so many may look beyond, at a lower chance.
SAFE = 0.8
BOLD = 0.1
BOLD_EVERY = 3
