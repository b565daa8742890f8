"""The layered hypernetwork, as its paper measures it and in the product."""
