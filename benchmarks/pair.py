"""Usage: python -m benchmarks.pair TREE 'OPTIONS' 'OTHER OPTIONS'. Compares two dry runs."""

import shlex
import sys
from pathlib import Path

from benchmarks.measure import Job, compare, prepare

prepare()
tree, *sides = sys.argv[1:]
jobs = {
    side: Job(["pdrefactor", "apply", "--dry-run", *shlex.split(side)], Path(tree))
    for side in sides
}
first, second = (measurement.seconds for measurement in compare(jobs, rounds=3).values())
print(f"{first:.2f} s against {second:.2f} s: {first / second:.1f}x")
