"""Experiments: grids of runs, and the reproduction of published results."""
