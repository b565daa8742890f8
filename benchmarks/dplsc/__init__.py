"""DPLSC and its rivals, as its paper measures them and in the product."""
