"""Runs the real CLIs against a scripted API, and compares what `shim` reads with what was served."""
