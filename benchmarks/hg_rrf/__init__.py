"""HG-RRF, as its paper measures it."""
