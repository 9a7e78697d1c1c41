"""The wheel holds exactly the tracked sources."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

listing = ["git", "ls-tree", "-rz", "--name-only", "HEAD", "app", "cli", "models", "training"]
tracked = subprocess.check_output(listing, encoding="utf-8").split("\0")
expected = {f"newsbayes/{path.removeprefix('app/')}" for path in tracked if path}
with ZipFile(sys.argv[1]) as wheel:
    packed = {name for name in wheel.namelist() if ".dist-info/" not in name}

if packed != expected:
    sys.exit(
        f"Missing from the wheel: {sorted(expected - packed)}\n"
        f"In the wheel but not tracked: {sorted(packed - expected)}\n"
        "Correct `package-dir` or `package-data` in pyproject.toml."
    )
if (megabytes := Path(sys.argv[1]).stat().st_size / 1e6) >= 100:
    sys.exit(f"The wheel has {megabytes:.0f} MB, and must stay under 100.")
print(f"The wheel holds all {len(expected)} tracked files.")
