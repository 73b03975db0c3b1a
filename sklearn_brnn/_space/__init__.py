"""The inputs that a user allows: their ranges and levels, and the constraints between them."""
