"""The colours of plots and page. Each modality has one, which stands for nothing else."""

LIGHT = {
    "photo": "#1f6fb2",
    "text": "#a85d00",
    "facts": "#1b7f5f",
    "like": "#7b55b0",
    "ink": "#1b2430",
    "muted": "#5a6675",
    "rule": "#d9dee5",
    "paper": "#ffffff",
    "ground": "#f4f5f7",
}
DARK = {
    "photo": "#6cb2ee",
    "text": "#e8ab55",
    "facts": "#5cc7a2",
    "like": "#b79ae6",
    "ink": "#e6eaf0",
    "muted": "#9ba7b6",
    "rule": "#333d4a",
    "paper": "#1a212b",
    "ground": "#11161d",
}
"""Plots are drawn in the light colours, for paper. The page swaps in these."""
