"""The gate: proof that every upstream field survives, and comparison of schema versions."""
