"""The papers' methods, one to a module: arrays in, arrays out."""
