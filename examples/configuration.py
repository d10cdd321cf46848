"""Find the fastest settings for a toy model of a server that fit in 4 GB."""

import linkmix

SPACE = {
    "workers": range(1, 17),
    "cache_mb": [0, 64, 128, 256, 512, 1024],
    "batch": [1, 2, 4, 8, 16, 32],
    "codec": ["none", "lz4", "zstd"],
    "shared_cache": [False, True],
}
CODECS = {"none": (1.0, 0.0), "lz4": (2.0, 0.4), "zstd": (3.5, 2.0)}  # compression, milliseconds


def latency_ms(settings):
    compression, decoding = CODECS[settings["codec"]]
    misses = 1 / (1 + settings["cache_mb"] * compression / 200)
    locking = 0.3 * settings["workers"] if settings["shared_cache"] else 0
    queueing = 400 / (settings["workers"] * settings["batch"] ** 0.5)
    return 40 * misses + decoding + locking + queueing + 0.5 * settings["batch"]


def excess_mb(settings):
    """Zero or less for settings that fit."""
    caches = 1 if settings["shared_cache"] else settings["workers"]
    used = caches * settings["cache_mb"] + settings["workers"] * (150 + 20 * settings["batch"])
    return used - 4096


result = linkmix.minimize(latency_ms, SPACE, constraint=excess_mb, max_evaluations=1000, seed=1)
print(result.x)
print(f"{result.fun:.2f} ms, with {-excess_mb(result.x)} MB to spare")
