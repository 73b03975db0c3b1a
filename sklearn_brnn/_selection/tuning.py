"""The chosen numbers of this stage."""

# Sites that a pilot is fitted to. Its cost grows with their cube.
PILOT_SITES = 256
# Logarithms take up to six pilots, and those that matter show on this many.
JUDGED_SITES = 128
# A pilot is refitted this often with what it has learned about rows with missing inputs.
HOLE_ROUNDS = 2

# Logarithms must gain this much log evidence times the root of the sites, which is about two
# standard errors. Their own risk is a wild extrapolation, which held-out scores hardly show.
WARP_HANDICAP = 1.5
# The RMSE of a skewed target is mostly chance, so its evidence adds to it with this weight.
EVIDENCE_WEIGHT = 0.25

# A column may be rounding error if it is at most this many roundings of the largest one.
ROUNDINGS = 100.0
# Whitened components have a variance of 1 and no correlations, to this, even in single precision.
WHITE = 1e-4
# Log evidence by which a finding counts as shown: odds of 20 to 1.
CLEAR_EVIDENCE = 3.0

# One blank cannot show what blanks mean: its row may be an outlier.
FEWEST_BLANKS = 2
# Read as a value, blanks must gain this much held-out log density times the root of their number.
BLANK_GAIN = 4.0

# Fewer rows cannot show that one of them is an outlier.
OUTLIER_MIN_ROWS = 10
# A value is a suspect at this many median residuals, or this many median distances from the median.
SUSPICIOUS = 4.5
FAR_FROM_MEDIAN = 20.0
# A huge outlier hides smaller ones, so suspects are sought this often.
OUTLIER_ROUNDS = 4
# An outlier is off by this many of the pilot's standard deviations, and by this many times the
# root mean square of the other residuals. The evidence must favour that by this much.
GROSS_SIGMAS = 6.0
GROSS_RATIO = 8.0
OUTLIER_LOG_ODDS = 12.0
# An error of less than this share of the target's spread does little harm even to an exact fit.
SMALLEST_OUTLIER = 0.1
# A suspect belongs to a cluster if the others predict this share of it.
SUPPORT = 0.12
# A pilot that leaves this share of the variance has found nothing.
UNEXPLAINED = 0.9
# A wild input is a distant run if its target leaves the others' range by this share of it.
DISTANT = 0.1
# At this many times the others' range from them, it is as likely an error as a real run.
EVEN_GAP = 40.0

# Ridge penalties that are tried for the noise's dependence on the inputs, and the fit's tolerance.
VARIANCE_PENALTIES = (3.0, 0.3, 0.03)
TOLERANCE = 1e-6
# Log evidence by which noise that varies must win under "auto".
VARYING_GAIN = 5.0
# Rows are reweighted only for errors above this share of the target's spread, and only if that lets
# the held-out RMSE grow by less than this factor, which chance can give. The log
# evidence must gain this much for each site: a slight pattern is as often the pilot's own misfit.
LEAST_GAIN = 0.3
LEAST_NOISE = 0.02
TOLERATED_GROWTH = 1.02
# Rounds of fitting a pilot and reweighting the rows: for noise that varies, and for Student's t.
REWEIGHTINGS = 3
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
# Outputs whose predictions may be further inputs for one with missing cells.
AUXILIARIES = 2
# A member's share goes as its held-out error to minus a power, which is this times the root of the
# sites, as the error gets more certain. The cap keeps near-equal members, whose average is better.
INVERSE_TEMPERATURE = 2.0
MAX_INVERSE_TEMPERATURE = 16.0
# A process whose log share is this far below the best one's gets no chain.
HOPELESS = 2.5
# Beside the evidence, the processes' errors count with this share of that power. They move a log
# share within these bounds, since a process that interpolates by chance seems to have no error.
ERROR_WEIGHT = 0.2
ERROR_BOUNDS = (-1.0, 1.0)
# The evidence for a target's warp can outweigh errors by this over the sites, as a log share.
WARP_SITES = 100.0
# A member with less than this share of the largest is dropped. Its errors can be many times larger.
NEGLIGIBLE_SHARE = 0.1

# Choosing among members on few rows makes their held-out errors look too small. So the factor on
# the committee's variance is expected to be 1, plus this over the rows.
SELECTION_ROWS = 8.0
# The degrees of freedom are expected to be this many above the least.
EXTRA_DOF = 1.0
# How far the logarithms of these two may stray. The prior's heavy tails let clear data go further.
CALIBRATION_SPREADS = (0.3, 1.0)
# The factor may fall to this share of the expected one. Most errors of many exact runs are smaller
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
# Components mix easy targets with hard ones. With fewer targets for each, the time is not worth it.
TARGETS_PER_COMPONENT = 3
# Up to this many targets, this many of them are also tried alone. The basis may have this much more
# in the logarithm of their held-out error, since that of so few is uncertain.
AFFORDABLE_TARGETS = 40
TRIED_ALONE = 4
TOLERATED_LOSS = 0.3
# Fewer runs do not show which components new ones will have.
FEWEST_CURVES = 8
# A target that lacks this share of its cells is left to borrow from the others.
MOST_MISSING = 0.5
# A target is related if the others leave less than this share of its variance.
MOST_UNIQUE = 0.5
# The components that choose the inputs' warps.
LEADING_COMPONENTS = 2
# Components are tried this many at a time, up to this many, while they lower the held-out squared
# error by this share.
COMPONENTS_AT_ONCE = 4
MOST_COMPONENTS = 32
SMALL_GAIN = 0.03
# A pilot seems to explain up to this share of pure noise, over the root of the rows.
LUCKY_GAIN = 1.5
# A fit that must interpolate keeps all components with more than this share of the variance.
EXACT_REMAINDER = 1e-11
# A score counts as missing if holes make its variance this many times that in a typical row.
MOST_VAGUE = 10.0
