"""Finite-element model of a gecko spatula peeled off a rigid substrate (nm, nN, GPa)."""
