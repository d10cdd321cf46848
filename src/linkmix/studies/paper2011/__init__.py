"""The experiments of Bosman and Thierens (2011)."""
