"""A SAT solver as a method of search: for a feasible solution, for better ones, and for proofs."""
