"""EMMR on public sets, on reports and in a search."""
