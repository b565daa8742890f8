"""R-HGNN on public sets and on reports, and the speed of the hypergraph and its plots."""
