"""DPLSC and the methods it is compared with: each finds a space in which paired views agree.

`SharedSpace` is their contract. docs/methods/dplsc.md maps the equations to this code.
"""

from fusion.methods.correlation.cca import CCA
from fusion.methods.correlation.deep_cca import DeepCCA
from fusion.methods.correlation.dplsc import DPLSC
from fusion.methods.correlation.graph_mcca import GraphMCCA
from fusion.methods.correlation.kernel_cca import KernelCCA
from fusion.methods.correlation.plsc import PLSC
from fusion.methods.correlation.space import Progress, SharedSpace

__all__ = ["CCA", "DPLSC", "PLSC", "DeepCCA", "GraphMCCA", "KernelCCA", "Progress", "SharedSpace"]
