"""`python -m training ARGUMENTS` runs `newsbayes train`, or the `evaluate` subcommand if named."""

import sys

from newsbayes.cli.main import main

if sys.argv[1:2] not in (["train"], ["evaluate"]):
    sys.argv.insert(1, "train")
main()
