"""Learning a sum of small terms exactly, from chosen solutions."""
