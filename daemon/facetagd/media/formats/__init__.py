"""One module for each photo format, with its decoder. `media/registry.py` lists them."""
