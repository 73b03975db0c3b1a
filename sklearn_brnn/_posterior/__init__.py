"""What a fit knows: its committee of members, and the predictive distribution that they give."""
