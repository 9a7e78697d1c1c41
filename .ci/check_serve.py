"""An installed `newsbayes serve` answers from a directory with a user's own app.py and models/."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

HOST = "127.0.0.1"
SPORTS_TEXT = "中国男篮在亚洲杯决赛中击败对手夺得冠军，主教练赛后称赞球员的防守。"


def write_conflicting_modules(directory: Path) -> None:
    (directory / "models").mkdir()
    for name in ("app.py", "models/__init__.py"):
        (directory / name).write_text(f"raise SystemExit('Imported {name} of the user.')\n")


def find_free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def wait_for_server(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 300  # a fresh install compiles first
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection((HOST, port)):
            return
        time.sleep(0.1)
    sys.exit("The service did not start.")


def check_classify(port: int, text: str) -> None:
    body, headers = json.dumps({"text": text}), {"Content-Type": "application/json"}
    with closing(HTTPConnection(HOST, port, timeout=60)) as connection:
        connection.request("POST", "/classify", body, headers)
        reply = json.load(connection.getresponse())
    if reply.get("label") != "体育":
        sys.exit(f"Expected the label 体育, and got {reply}")


def main(program: str) -> None:
    with TemporaryDirectory() as directory:
        write_conflicting_modules(Path(directory))
        port = find_free_port()
        command = [program, "serve", "--host", HOST, "--port", str(port)]
        # With their directory on the path, a stray `import app` or `import models` finds theirs.
        environment = os.environ | {"PYTHONPATH": directory}
        with subprocess.Popen(command, cwd=directory, env=environment) as server:
            try:
                wait_for_server(server, port)
                check_classify(port, SPORTS_TEXT)
                check_classify(port, SPORTS_TEXT * 2500)  # a pool process imports everything again
            finally:
                server.terminate()
    print("The installed service classifies.")


if __name__ == "__main__":
    main(sys.argv[1])
