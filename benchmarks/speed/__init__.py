"""Every feature at every size, beside the stock recipe: `python -m benchmarks.speed`."""
