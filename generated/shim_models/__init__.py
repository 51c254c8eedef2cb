# Written by `nox -s regenerate`. Do not edit.
"""Models of the vendors' payloads. Only `shim` should import them."""
