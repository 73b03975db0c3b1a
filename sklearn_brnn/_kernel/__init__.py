"""Gaussian processes, one per output, with hyperparameters that maximize the evidence."""
