"""The baselines HGNN (spectral, Feng et al. 2019) and HGNN+ (spatial, Gao et al. 2022).

    logits = A dropout(relu(A X Theta1 + b1)) Theta2 + b2

A X has no parameters and is computed once, and training visits only the nodes that share a
hyperedge with a labelled one. Neither changes the gradient.
"""

import numpy as np
import torch
from torch import nn

from fusion.methods.hardware import best_device, falls_back, seeded
from fusion.methods.hypergraph.operators import Hypergraph, Operator
from fusion.reports.arrays import Floats, Integers


@falls_back
def hgnn(
    graph: Hypergraph,
    operator: Operator,
    rows: Floats,
    labelled: Integers,
    labels: Integers,
    *,
    hidden: int = 16,
    decay: float = 5e-4,
    epochs: int = 200,
    seed: int = 0,
) -> Floats:
    """The logits of all nodes after the last epoch, from the `labels` of the `labelled` ones.

    >>> pairs = Hypergraph.of_edges(4, members=np.arange(4), starts=np.array([0, 2, 4]))
    >>> rows, labelled = np.eye(4, dtype=np.float32), np.array([0, 2])
    >>> hgnn(pairs, "spectral", rows, labelled, np.array([0, 1]), epochs=30).argmax(1).tolist()
    [0, 0, 1, 1]
    """
    device = best_device()
    to_nodes, to_edges = graph.factors(operator)
    smoothed = torch.tensor(graph.propagate(rows, operator), device=device)
    last_hop = to_nodes[labelled] @ to_edges
    visited = np.unique(last_hop.indices)
    entries = last_hop[:, visited].tocoo()
    targets, sources = (torch.tensor(c, dtype=torch.long, device=device) for c in entries.coords)
    shares = torch.tensor(entries.data, dtype=torch.float32, device=device)[:, None]
    inputs, answers = smoothed[visited], torch.tensor(labels, device=device)
    with seeded(seed):
        first = nn.Linear(rows.shape[1], hidden, device=device)
        second = nn.Linear(hidden, int(labels.max()) + 1, device=device)
        parameters = [*first.parameters(), *second.parameters()]
        optimiser = torch.optim.Adam(parameters, 0.01, weight_decay=decay, fused=True)
        for _ in range(epochs):
            optimiser.zero_grad()
            kept = 2.0 * (torch.rand(len(inputs), hidden, device=device) < 0.5)
            sent = ((first(inputs).relu() * kept) @ second.weight.T).index_select(0, sources)
            logits = second.bias.expand(len(labels), -1).index_add(0, targets, shares * sent)
            nn.functional.cross_entropy(logits, answers).backward()
            optimiser.step()
    with torch.no_grad():
        scores = (first(smoothed).relu() @ second.weight.T).cpu().numpy()
        return np.asarray(graph.propagate(scores, operator) + second.bias.cpu().numpy())
