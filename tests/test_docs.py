"""The manual's examples run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.examples import EXAMPLES
from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# All but those that run indefinitely or need a cluster.
COMMAND = re.compile(
    r"^(?:\$ )?((?:curl|echo|newsbayes) (?!serve|label|compile|.*--scheduler).*)", re.MULTILINE
)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, client, tmp_path):
    text = page.read_text("utf-8").replace("127.0.0.1:8000", client.base_url.netloc.decode())
    rows = "".join(f"{example.label},{example.text}\n" for example in EXAMPLES)
    (tmp_path / "articles.csv").write_text("label,text\n" + rows, "utf-8")
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            subprocess.run([sys.executable, "-c", block], cwd=tmp_path, check=True)
            continue
        for command in COMMAND.findall(block) if language != "text" else []:
            command = command.replace("curl ", "curl --fail --silent ")
            subprocess.run(command, shell=True, cwd=tmp_path, env=variables, check=True)
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / link).exists()
