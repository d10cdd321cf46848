"""Telling whether the objective is a sum of small terms."""
