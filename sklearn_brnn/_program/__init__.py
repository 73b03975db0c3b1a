"""A model as a few operations on vectors, which every export translates."""
