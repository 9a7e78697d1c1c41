"""`python -m benchmarks DATA` runs the sections of docs/benchmarks.md."""

import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for newsbayes and the peers alike
SECTIONS = [
    "classify",
    "keywords",
    "spelling_chinese",
    "spelling_english",
    "teaching",
    "watch_lists",
    "corrections",
    "training",
    "interfaces",
    "endurance",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="See docs/benchmarks.md.")
parser.add_argument("data", type=Path, help="the data directory")
parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
arguments = parser.parse_args()

print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for section in arguments.only:
    import_module(f"benchmarks.{section}").run_benchmark(arguments.data)
