"""Linkage models: ways to choose the sets of variables that are varied together."""

from linkmix.linkage.family import Family, Model
from linkmix.linkage.fixed import Fixed, Univariate
from linkmix.linkage.graph import GraphTree
from linkmix.linkage.marginal_product import MarginalProduct
from linkmix.linkage.tree import LinkageTree, Tree

__all__ = [
    "Family",
    "Fixed",
    "GraphTree",
    "LinkageTree",
    "MarginalProduct",
    "Model",
    "Tree",
    "Univariate",
]
