"""Annealing under constraints, with moves that repair what they break."""
