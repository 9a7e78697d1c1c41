"""The settings, as variables and as options of `newsbayes serve`."""

import re
import socket
from dataclasses import fields

import pytest
from typer.testing import CliRunner

from newsbayes import NewsbayesError
from newsbayes.api import server
from newsbayes.api.registry import ModelRegistry
from newsbayes.api.settings import Settings, read_settings
from newsbayes.cli.main import app

from support.paths import ROOT
from support.processes import run_command


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("MAX_WAITING", "0", "--max-waiting or NEWSBAYES_MAX_WAITING"),
        ("WORKERS", "many", "'many'"),
        ("PORT", "70000", "65535"),
        ("API_KEY", " ", "blank"),
        ("ENCODING", "chinese-ish", "gb18030"),
        ("RULES", "missing.csv", "missing.csv"),
        ("FEEDBACK", "no/such/directory.db", "writable directory"),
    ],
)
def test_invalid_setting_is_refused(name, value, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(f"NEWSBAYES_{name}", value)
    with pytest.raises(NewsbayesError, match=cause):
        ModelRegistry(read_settings())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"), [(["--max-waiting", 0], "at least 1"), (["--api-key", ""], "empty")]
)
def test_invalid_option_stops_the_command(options, cause):
    result = run_command("serve", *options)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert cause in result.stderr


@pytest.mark.slow
def test_occupied_port_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run_command("serve", "--port", listener.getsockname()[1])
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "--port" in result.stderr


@pytest.mark.slow
def test_help_does_not_import_pydantic(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = run_command("--help").stderr
    assert "typer" in imports and "pydantic" not in imports


def test_variables_are_normalized(monkeypatch):
    variables = {
        "PORT": "tcp://127.0.0.1:80",  # as Kubernetes sets it for a Service
        "MODEL": "first, second,",
        "ROOT_PATH": "news/",
        "WORKERS": "",
        "THOROUGH_MODEL": "bert",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"NEWSBAYES_{name}", value)
    assert read_settings() == Settings(
        model=("first", "second"), root_path="/news", thorough=True, thorough_model="bert"
    )


def test_only_explicit_options_override_variables(monkeypatch):
    calls = []
    monkeypatch.setattr(server, "run_server", calls.append)
    CliRunner().invoke(app, "serve --port 8000 --model a --model b --no-request-log")
    assert calls == [{"port": 8000, "model": ["a", "b"], "request_log": False}]


def test_every_setting_is_an_option_is_documented_and_reaches_the_container():
    usage = CliRunner().invoke(app, "serve --help").stdout
    manual = (ROOT / "docs/deployment.md").read_text("utf-8")
    for setting in fields(Settings):
        variable = f"NEWSBAYES_{setting.name.upper()}"
        assert f"--{setting.name.replace('_', '-')} " in usage
        assert f"{variable}:" in (ROOT / "docker-compose.yml").read_text("utf-8")
        default = re.findall(rf"^\|[^|]*`{variable}`[^|]*\|([^|]*)", manual, re.MULTILINE)[0]
        assert not setting.default or f"`{setting.default}`".lower() in default
