"""Solve a folder of instance files, and race simulated annealing on some of them.

Usage: python benchmarks/instances.py FOLDER [--only REGEX] [--annealing REGEX] [--seeds N]

FOLDER/manifest.csv has the columns file, problem (an index, or empty), format, sense and best.
Without it, every file in the folder is taken for a MAXCUT graph, and raced.
"""

import argparse
import csv
import re
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np
from peer import annealer, header, medians, row, timed

import linkmix


def entries(folder):
    manifest = folder / "manifest.csv"
    if not manifest.exists():
        names = sorted(path.name for path in folder.iterdir() if path.is_file())
        return [{"file": name, "format": "maxcut", "sense": "max"} for name in names]
    with open(manifest, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def read(folder, entry):
    index = int(entry["problem"]) if entry.get("problem") else None
    return linkmix.read_problem(folder / entry["file"], entry["format"], entry["sense"], index)


def reach_best(folder, chosen, seeds, limit):
    groups = defaultdict(list)
    for entry in chosen:
        problem, best = read(folder, entry), float(entry["best"])
        slack = 1e-6 * abs(best) * (best % 1 != 0)  # some optima are stated in single precision
        target = best - slack if problem.direction == "max" else best + slack
        for seed in seeds:
            result = linkmix.solve(problem, target=target, max_seconds=limit, seed=seed)
            groups[str(Path(entry["file"]).parent)].append((result.success, result.seconds))
    header("Folder", "Runs that reach the best value", "Median seconds", "Longest")
    for name, runs in groups.items():
        reached, seconds = zip(*runs, strict=True)
        row(name, f"{sum(reached)} of {len(runs)}", f"{median(seconds):.2g}", f"{max(seconds):.2g}")


def annealed(problem, limit, seeds):
    """For each seed, the annealer's cut and the seconds that it took."""
    import dimod

    couplings = (*problem.edges.T, problem.weights)
    model = dimod.BQM.from_numpy_vectors(np.zeros(problem.length), couplings, 0, "SPIN")
    anneal = annealer(model, limit)
    for samples, seconds in (timed(anneal, seed) for seed in seeds):
        yield (problem.weights.sum() - samples.first.energy) / 2, seconds


def race(folder, chosen, seeds, limit):
    header("Graph", "Annealer's cut", "Its seconds", f"Our cut in {limit} s", "Seconds to its cut")
    for entry in chosen:
        problem = read(folder, entry)
        cut, seconds = medians(annealed(problem, limit, seeds))
        ours = []
        for seed in seeds:
            result = linkmix.solve(problem, max_seconds=limit, seed=seed)
            times = [step.seconds for step in result.history if step.value >= cut]
            ours.append((result.fun, min(times, default=np.inf)))
        our_cut, needed = medians(ours)
        row(Path(entry["file"]).stem, f"{cut:g}", f"{seconds:.1f}", f"{our_cut:g}", f"{needed:.2g}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="use the files that match")
    parser.add_argument("--annealing", default="gset", help="race on the files that match")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5)
    arguments = parser.parse_args()
    chosen = [e for e in entries(arguments.folder) if re.search(arguments.only, e["file"])]
    raced = [e for e in chosen if "best" not in e or re.search(arguments.annealing, e["file"])]
    setup = range(1, 1 + arguments.seeds), arguments.seconds
    reach_best(arguments.folder, [entry for entry in chosen if entry not in raced], *setup)
    race(arguments.folder, raced, *setup)


if __name__ == "__main__":
    main()
