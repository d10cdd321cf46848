"""Learning a sparse sum approximately, from random solutions."""
