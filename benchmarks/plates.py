"""Four plates of 96 on measured proteins: the rank of the best variant found, and the time to ask.

Usage: python benchmarks/plates.py TABLE.npz ... [--seeds N]

A table's array `values` has an axis for each site, with the amino acids in the order of their
letters, and a last axis whose first entry is maximized. NaN counts as the worst value.
"""

import argparse
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from peer import header, row, timed

import linkmix

LETTERS = "ACDEFGHIKLMNPQRSTVWY"
# fmt: off
HYDROPATHY = [1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8,  # Kyte and Doolittle 1982
              1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3]
VOLUME = [89, 109, 111, 138, 190, 60, 153, 167, 169, 167,  # cubic ångströms; Zamyatnin 1972
          163, 114, 113, 144, 173, 89, 116, 140, 228, 194]
# fmt: on
CHARGE = [(each in "KR") - (each in "DE") for each in LETTERS]
KINDS = [[each in kind for each in LETTERS] for kind in ("FHWY", "ITV", "P")]
FEATURES = np.transpose([HYDROPATHY, VOLUME, CHARGE, *KINDS])


def best_rank(values, seed, features):
    site = linkmix.Choice([*LETTERS], features=features)
    optimizer = linkmix.Optimizer(dict.fromkeys(range(values.ndim), site), seed=seed)
    for _ in range(4):
        for trial in optimizer.ask(96):
            optimizer.tell(trial, values[tuple(map(LETTERS.index, trial.x.values()))])
    return 1 + np.count_nonzero(values > optimizer.result.fun)


def seconds_to_ask(values):
    rows = np.random.default_rng(0).integers(0, len(LETTERS), (5000, values.ndim))
    data = rows, values[tuple(rows.T)]
    return timed(lambda: linkmix.Optimizer(values.shape, data=data, seed=0).ask(96))[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    header("Table", "Variants", "Rank", "With features", "Seconds for 96 from 5,000 rows")
    for path in options.tables:
        values = np.load(path)["values"][..., 0].astype(float)
        values[np.isnan(values)] = np.nanmin(values)
        ranks = [
            f"{geometric_mean(best_rank(values, s, features) for s in range(options.seeds)):.1f}"
            for features in (None, FEATURES)
        ]
        row(path.stem, f"{values.size:,}", *ranks, f"{seconds_to_ask(values):.1f}")


if __name__ == "__main__":
    main()
