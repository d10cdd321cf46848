"""The experiments of de Bokx, Thierens and Bosman (2015)."""

from linkmix.studies.paper2015.experiment import reproduce

__all__ = ["reproduce"]
