"""Cost in dollars, from the price list that genai-prices ships. Nothing here uses the network."""

from shim.pricing.costs import Cost, cost

__all__ = ["Cost", "cost"]
