"""Run through nox: `update`, `regenerate` and `drift`."""
