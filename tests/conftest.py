import os
import shutil

import pytest
from hypothesis import settings

from newsbayes import Classifier
from newsbayes.training.trainer import train

from support.examples import EXAMPLES
from support.processes import run_server
from support.service import PLAIN_HOST

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def news():
    return Classifier("news")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models") / "tiny"
    train(EXAMPLES).save(directory)
    return directory


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("server")) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    path = shutil.which(os.environ.get("CHROMIUM") or "chromium")
    if not path:
        abort_test = pytest.fail if os.environ.get("CI") else pytest.skip
        abort_test("Chromium was not found. Put it on PATH, or its path in the CHROMIUM variable.")
    with sync_playwright() as playwright:
        offline = ["--no-proxy-server", f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1"]
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic", *offline]
        )
        yield browser
        browser.close()
