"""Saved logs, from files and folders to a meter."""

from shim.logs.reading import read

__all__ = ["read"]
