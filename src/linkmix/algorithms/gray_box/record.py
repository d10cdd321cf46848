"""Keeping a walk's best point at the cost of its changes, not of its length."""

from typing import Any

import numpy as np

from linkmix.compiled import Indices, Struct, helper, struct


@struct
class Record(Struct):
    changed: Indices  # the variables since the best point; a full list stands for all
    count: int


def new_record(length: int) -> Record:
    return Record(changed=np.empty(length + 1, np.uint32))


@helper
def note(record: Record, v: Any) -> None:
    record.changed[record.count] = v
    record.count = min(record.count + 1, len(record.changed) - 1)


@helper
def copy_changes(record: Record, point: Any, best: Any) -> None:
    everything = record.count == len(record.changed) - 1
    for i in range(record.count):
        v = np.uint32(i) if everything else record.changed[i]
        best[v] = point[v]


@helper
def keep(record: Record, point: Any, best: Any) -> None:
    """Make the point the best one."""
    copy_changes(record, point, best)
    record.count = 0
