"""The command, run in this process."""

import contextlib
import io
import signal
import subprocess
import sys
from unittest import mock

from newsbayes.cli.main import main


def invoke_command(*arguments, cwd="."):
    """Run `newsbayes` with `arguments`, and return a `subprocess.CompletedProcess`."""
    argv, stdout, stderr = ["newsbayes", *map(str, arguments)], io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", argv),
        mock.patch.object(signal, "signal"),
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as system_exit:
            status = system_exit.code
    if isinstance(status, str):
        stderr.write(status)
        status = 1
    return subprocess.CompletedProcess(argv, status or 0, stdout.getvalue(), stderr.getvalue())
