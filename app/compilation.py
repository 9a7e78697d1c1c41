"""Compiles the spelling engines in a subprocess while this process compiles the other engines."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

# With -P, a newsbayes.py in the working directory cannot shadow the package.
_COMMAND = [sys.executable, "-P", "-c", "from newsbayes import SpellChecker; SpellChecker()"]


class _SubprocessLauncher(event.Listener):
    """Starts the subprocess at the first compilation, through Numba's documented event API."""

    process: subprocess.Popen[bytes] | None = None

    def on_start(self, _: Any) -> None:
        # An error in the subprocess recurs in this process, which reports it.
        self.process = self.process or subprocess.Popen(_COMMAND, stderr=subprocess.DEVNULL)

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def compile_spelling_in_background() -> Iterator[None]:
    """Fill the cache for `SpellChecker` in a subprocess, if the block triggers a compilation."""
    launcher = _SubprocessLauncher()
    try:
        with event.install_listener("numba:compile", launcher):
            yield
        if launcher.process:
            launcher.process.wait()
    finally:
        if launcher.process:
            launcher.process.kill()
            launcher.process.wait()
