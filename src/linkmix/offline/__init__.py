"""Linkage learned offline (de Bokx, Thierens and Bosman 2015)."""
