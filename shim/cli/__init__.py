"""The `shim` command. The library never imports it."""

from shim.cli.main import main

__all__ = ["main"]
