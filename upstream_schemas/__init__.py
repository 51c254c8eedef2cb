"""The vendored schemas, and the tools that extract them and generate models from them."""
