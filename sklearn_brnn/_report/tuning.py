"""The chosen numbers of this stage."""

# Sites over which importances are averaged.
IMPORTANCE_SITES = 2000

# A row is marked if chance gives so large a held-out miss in one table out of this many.
MARKED_ONE_IN = 100
# Real misses have heavier tails than a Gaussian, so that size is multiplied by this.
TAIL_ALLOWANCE = 1.25
# The misses of an exact fit are heavy-tailed, but below this share of the spread no mistakes.
SMALLEST_MISTAKE = 0.1

# Names in one line or table of the summary.
MOST_LISTED = 12
