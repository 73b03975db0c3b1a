"""The chosen numbers of this stage."""

# Sites that a pilot is fitted to. Its cost grows with their cube.
PILOT_SITES = 256
# A pilot is refitted this often with what it has learned about rows with missing inputs.
HOLE_ROUNDS = 2
# Warps are judged on complete rows alone if there are this many.
COMPLETE_ROWS = 15

# A warp must lower the logarithm of the held-out error by this over the root of the sites, which
# is about two standard errors. Its own risk is a wild extrapolation, which that error hardly shows.
WARP_HANDICAP = 1.5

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
GROSS_RATIO = 3.0
# A miss is real if one of the nearest rows is suspicious in the same direction, by this share of
# it. The flank of a narrow peak is that low.
NEIGHBOURS = 3
SUPPORT = 0.02
# Codes for "no value" can be common, but a larger share of wild rows is a cluster of real runs.
MOST_WILD = 0.25
# A wild input is a distant run if its target leaves the others' range by this share of it.
DISTANT = 0.1

# Ridge penalties that are tried for the noise's dependence on the inputs.
LOUDNESS_PENALTIES = (10.0, 1.0)
# Held-out log likelihood by which noise that varies must win under "auto".
LOUDNESS_GAIN = 5.0
# Residuals are judged under Student's t, so that a few large ones do not make a pattern.
LOUDNESS_DOF = 6.0
# Rows that are enough to fit a noise level or a tail.
RESIDUAL_ROWS = 3000

# Networks of "auto" size may find at most this multiple of the pilot's noise variance. On few runs
# they would otherwise explain structure away.
NOISE_CEILING = 2.0

# kernel="auto" adds processes while sites squared times outputs stay within this.
KERNEL_CELLS = 2000**2
# Outputs from which one with missing cells may borrow.
LENDERS = 2
# A member's share goes as its held-out error to minus this power.
SHARPNESS = 6.0
# A smaller share of the largest does not pay for its memory and prediction time.
NEGLIGIBLE_SHARE = 0.03

# Log-normal priors, as median and spread, for the factor on the committee's variance and for the
# degrees of freedom beyond the least.
INFLATION_PRIOR = (1.0, 0.5)
DOF_PRIOR = (4.0, 1.0)
# With fewer degrees of freedom, the standard deviation would say nothing.
MIN_DOF = 3.0
# A fit that interpolates cannot tell noise from signal, up to about this share of its median
# squared held-out error.
HIDDEN_NOISE = 0.25
# The weight of a typical row ignores this share of the rows, those with the least weight.
LIGHTEST_ROWS = 0.05
