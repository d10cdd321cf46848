"""Stands in for a simulator: reads a JSON list of spins, and prints the energy of their ring."""

import json
import sys

spins = json.load(sys.stdin)
print(sum(1 if spins[i - 1] == spins[i] else -1 for i in range(len(spins))))
