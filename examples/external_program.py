"""Minimize what another program prints. Stop this at any time: run again, it resumes.

The same from the command line, in this folder:

    linkmix solve --command "python simulator.py" --variables 10 --minimize --timeout 60 \\
        --max-evaluations 60 --seed 1 --checkpoint ring.sqlite
"""

import sys
from pathlib import Path

import linkmix
from linkmix.integrations.command import Command

with Command([sys.executable, Path(__file__).with_name("simulator.py")], timeout=60) as simulate:
    result = linkmix.minimize(simulate, 10, max_evaluations=60, seed=1, checkpoint="ring.sqlite")
print(f"energy {result.fun:g} at {result.x} after {result.nfev} evaluations")
