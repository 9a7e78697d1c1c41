"""The `newsbayes` command. Imports are lazy, so that each command pays only for what it uses."""
