"""From a user's table to the numbers that members are fitted to.

A column is what the user sees. A feature is a number that members read: a category gives one for
each level. Tables have rows first, and NaN in a missing cell.
"""
