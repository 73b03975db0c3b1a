"""The chosen numbers of this stage."""

# Nonzero numbers that an export may hold. Past these, compilers and spreadsheets take minutes.
# Source code for the mean alone has no limit, since it grows only in proportion to the rows.
SOURCE_NUMBERS = 3_000_000
WORKBOOK_NUMBERS = 1_000_000
# Protocol buffers allow 2 GB, and a triangular matrix is half zeros.
ONNX_NUMBERS = 120_000_000

# In source code, an expression of more operations is split.
OPERATIONS_PER_LINE = 8

# A vector gets cells if its uses would take more characters than this for each cell.
CHARACTERS_PER_CELL = 100
# Rows that come ready for cases: as many as fit in this many characters, within these limits.
PREPARED_CHARACTERS = 16_000_000
PREPARED_ROWS = (2, 100)
