"""What a fit says about its own training rows."""
