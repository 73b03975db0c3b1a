"""The chosen numbers of this stage. Those that shape a model's intervals are stored with it."""

# The widest empty stretches of each input that are remembered. Narrower ones add next to nothing.
GAPS_KEPT = 3
# In the target's standard deviations: halfway between the levels of a two-level design, and per
# range travelled beyond the data. The latter sets in softly, over this share of the range.
BETWEEN = 0.5
BEYOND = 2.0
KNEE = 0.5

# Sites that stand for a long table when distances to the data are measured.
REFERENCE_SITES = 500
# A row is remote beyond this multiple of the distance within which this share of sites have a
# neighbour. New rows from the training distribution are then seldom remote.
REACH = 1.2
REACH_QUANTILE = 0.95
# The same per standard deviation of distance beyond that, and the distance over which it sets in.
REMOTE = 1.5
REMOTE_KNEE = 0.07

# Rows at which draws follow the committee's covariance exactly, and how far beyond the data they
# lie, as a share of its range. A draw's cost grows with their number.
ANCHORS = 256
OVERSHOOT = 0.15
# Directions of the anchors' correlations that are weaker than this fade from a draw.
ANCHOR_RIDGE = 1e-6
# So do those of their covariances that are within this multiple of its rounding error.
ROUNDING_MARGIN = 100.0
# Waves that carry the rest, and their length in standard deviations of the inputs that matter.
WAVES = 128
WAVE_LENGTH = 0.7

# A likelihood is summed over factors on a Gaussian error: the least, the most, and how many.
# The least is 1, or a close fit along some axes would vouch for the others.
TAIL_FACTORS = (1.0, 64.0, 49)
# A logged target's reading is compared as a logarithm if its noise is less than this share of it.
CLEAR_READING = 0.2
# In the target's standard deviations. Without any noise, a likelihood would be all rounding.
LEAST_NOISE = 1e-6
