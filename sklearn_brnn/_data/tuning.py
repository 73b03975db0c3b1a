"""The chosen numbers of this stage."""

# Text is taken for mistyped numbers if this share of its cells, or of its values, look like them.
MOSTLY_NUMBERS = 0.5
# A column with more distinct texts per cell than this names its rows, and cannot predict others.
MOSTLY_DISTINCT = 0.9

# Rounding to two decimals moves a value by about this share of its column's spread.
COPY_TOLERANCE = 0.01
# Two rows are copies if chance would put them so much closer than their neighbours this rarely.
COPY_CHANCE = 1e-3
# The search takes rows squared. Longer tables have too many rows to be fitted exactly anyway.
COPY_SEARCH_ROWS = 5000

# A value is wild beyond a gap of this many widths of the rest. Skewed columns have smaller gaps.
WILD_GAP = 3.0
# Codes for "no value" can be common, but a larger share of distant values are levels of a design.
MOST_WILD = 0.2
# Fewer rows do not show how wide the rest is.
WILD_MIN_ROWS = 10

# Scaled values are held within this, so that their squares do not overflow.
FARTHEST = 1e100

# A logarithm follows its column this far below the smallest training value, and no further.
FLOOR_RATIO = 100.0
# A warp goes on straight where it would be this many times steeper than anywhere in the data.
STRAIGHT_BEYOND = 4.0
# Over a narrower ratio of largest to smallest value, a logarithm is all but linear.
MIN_LOG_RATIO = 1.1

# Stand-ins for a missing cell. They are stratified, so few give a good mean and variance.
DONORS = 32
# Directions of correlation that are kept. Each incomplete row solves a system of this size.
FACTORS = 16
# Rows from which they are estimated, and rounds of filling the holes and estimating again.
FACTOR_ROWS = 1000
FACTOR_ROUNDS = 4

# Refits for held-out predictions. Each still sees most of the table, so it resembles the real fit.
FOLDS = 5

# The spreads of a process's noise and of the groups' offsets have gamma priors. Their rate favours
# signal over noise. That of the offsets is flat near zero, where few groups would else settle.
NOISE_RATE = 2.0
GROUP_POWER = 0.5
# A part of a long table has this many sites from a group, to tell its offset from the noise.
SITES_PER_GROUP = 4

# The spreads of neighbouring points on a curve seldom differ by this factor, all of a sudden.
UNIT_JUMP = 3.0
# A component with less than this share of the first one's variance is lost in rounding.
LEAST_COMPONENT = 1e-13
# Holes in curves are filled at this many ranks, in this many rounds at each. Starting at a high
# rank would take the first guess for a component.
FILLING_RANKS = 8
FILLING_ROUNDS = 4
