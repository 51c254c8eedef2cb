"""From the generated models to the contract: one module or package for each source."""
