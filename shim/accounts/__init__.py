"""A meter's state, and the sums over it. Nothing here knows a provider."""
