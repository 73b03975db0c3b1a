"""The chosen numbers of this stage."""

# Sites that a pilot is fitted to. Its cost grows with their cube.
PILOT_SITES = 256
# A pilot is refitted this often with what it has learned about rows with missing inputs.
HOLE_ROUNDS = 2

# A warp must lower the logarithm of the held-out error by this over the root of the sites, which
# is about two standard errors. Its own risk is a wild extrapolation, which that error hardly shows.
WARP_HANDICAP = 1.5
# Getting rows closer than this share of the spread earns a warp nothing more.
NEGLIGIBLE_LOSS = 1e-3

# A column may be rounding error if it is at most this many roundings of the largest one.
ROUNDINGS = 100.0
# Principal components are uncorrelated to within this, even in single precision.
UNCORRELATED = 1e-4
# Log evidence by which a finding counts as shown: odds of 20 to 1.
CLEAR_EVIDENCE = 3.0

# Fewer rows cannot show that one of them is a slip.
OUTLIER_MIN_ROWS = 10
# Slips are rare. More misses than this share, or this count on few rows, are the target's nature.
MOST_SLIPS = 0.05
MOST_SLIPS_ON_FEW_ROWS = 2
# A miss of this many typical misses is worth a refit without it.
SUSPICIOUS = 5.0
# A slip misses by this many of the pilot's standard deviations, and by this many times the worst
# miss among the other rows.
GROSS_SIGMAS = 6.0
GROSS_RATIO = 4.0
# On this many rows the ratio doubles, since the worst of few misses says little about the next.
UNSURE_ROWS = 15
# A row with a hole is missed as expected if its squared miss is within this many of its variances.
HOLE_MISS = 6.0
# A miss of less than this share of the target's spread does little harm even to an exact fit.
SMALLEST_SLIP = 0.1
# A miss is real if one of the nearest rows is suspicious in the same direction, by this share of
# it. The flank of a narrow peak is that low.
NEIGHBOURS = 3
SUPPORT = 0.02
# A wild input is a distant run if its target leaves the others' range by this share of it.
DISTANT = 0.1

# Ridge penalties that are tried for the noise's dependence on the inputs.
LOUDNESS_PENALTIES = (3.0, 0.3)
# Held-out log likelihood by which noise that varies must win under "auto".
LOUDNESS_GAIN = 5.0
# Residuals are judged under Student's t, so that a few large ones do not make a pattern.
LOUDNESS_DOF = 6.0
# Rows that are enough to fit a noise level or a tail.
RESIDUAL_ROWS = 3000

# Networks of "auto" size may find at most this multiple of the pilot's noise variance, on at most
# this many sites. There they would explain structure away. On more, the cap makes them fit noise.
NOISE_CEILING = 2.0
FEW_SITES = 30
# On new rows, a restart goes on only if its squared error is within this multiple of the pilot's.
SURPRISE = 10.0

# kernel="auto" adds processes while sites squared times outputs stay within this.
KERNEL_CELLS = 2000**2
# Outputs from which one with missing cells may borrow.
LENDERS = 2
# A member's share goes as its held-out error to minus a power, which is this times the root of the
# sites, as the error gets more certain. The cap keeps near-equal members, whose average is better.
SHARPNESS = 2.0
MAX_SHARPNESS = 16.0
# On this many sites a process is judged half by its refits and half by its plain leave-one-out.
# The latter is optimistic, but on fewer sites the refits' error is mostly chance.
REFIT_TRUST_SITES = 20
# With many inputs for each site, a flexible member often scores well by luck. So the linear one is
# let off this much log error, times the square of the inputs after the first per site, up to a cap.
LINEAR_HEAD_START = 5.0
MAX_HEAD_START = 0.4
# A member with less than this share of the largest is dropped. Its errors can be many times larger.
NEGLIGIBLE_SHARE = 0.1

# Choosing among members on few rows makes their held-out errors look too small. So the factor on
# the committee's variance is expected to be 1, plus this over the rows.
SELECTION_ROWS = 8.0
# The degrees of freedom are expected to be this many above the least.
EXTRA_DOF = 2.0
# How far the logarithms of these two may stray. The prior's heavy tails let clear data go further.
CALIBRATION_SPREADS = (0.3, 1.0)
# The factor may fall to this share of the expected one. Most misses of many exact runs are smaller
# still, but those near a kink or an edge are not, and the members' nuggets must keep some weight.
MIN_INFLATION = 0.01
# With fewer degrees of freedom, the standard deviation would say nothing.
MIN_DOF = 3.0
# A fit that interpolates cannot tell noise from signal, up to its median squared held-out error
# times this over the sites. The more sites it passes through smoothly, the less can hide.
HIDDEN_NOISE = 6.0
# The weight of a typical row ignores this share of the rows, those with the least weight.
LIGHTEST_ROWS = 0.05

# Fewer related targets are quick to fit one by one, which lets each have its own logarithm.
FEWEST_RELATED = 12
# Shapes mix easy targets with hard ones. With fewer targets for each, the time is not worth it.
TARGETS_PER_SHAPE = 3
# Up to this many targets, this many of them are also tried alone. The basis may have this much more
# in the logarithm of their held-out error, since that of so few is uncertain.
AFFORDABLE_TARGETS = 40
TRIED_ALONE = 4
TOLERATED_LOSS = 0.3
# Fewer runs do not show which shapes new ones will have.
FEWEST_CURVES = 8
# A target that lacks this share of its cells is left to borrow from the others.
MOST_MISSING = 0.5
# A target is related if the others leave less than this share of its variance: the first figure if
# the inputs predict what they leave, and the second if it looks like noise.
MOST_UNIQUE = (0.02, 0.5)
# The inputs predict it if a process that was not tuned leaves less than this share of it.
PREDICTABLE = 0.8
# The shapes that choose the inputs' warps.
LEADING_SHAPES = 2
# Shapes are tried this many at a time, up to this many, while they lower the held-out squared error
# by this share.
SHAPES_AT_ONCE = 4
MOST_SHAPES = 32
SMALL_GAIN = 0.03
# A pilot seems to explain up to this share of pure noise, over the root of the rows.
LUCKY_GAIN = 1.5
# A fit that must interpolate keeps all shapes with more than this share of the variance.
EXACT_REMAINDER = 1e-11
# An amount counts as missing if holes make its variance this many times that in a typical row.
MOST_DOUBT = 10.0
