"""The commands that make the vectors and weights in assets/. Each runs with `python -m`."""
