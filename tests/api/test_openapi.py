"""/docs and /openapi.json, which must suffice to generate a client."""

import re
import subprocess
import sys

import httpx2
import pytest
from aiopenapi3 import OpenAPI

from support.paths import ROOT
from support.processes import run_server

pytestmark = pytest.mark.slow

KEY = "k3y"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("full")
    with run_server(directory, "--feedback", "feedback.db", NEWSBAYES_API_KEY=KEY) as client:
        client.headers["x-api-key"] = KEY
        yield client


@pytest.fixture(scope="module")
def document(server):
    return server.get("/openapi.json").json()


@pytest.fixture(scope="module")
def operations(document):
    return {
        operation["operationId"]: operation | {"method": method, "path": path}
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def get_example(message, media_type="application/json"):
    return message["content"][media_type]["example"]


def get_error_statuses(operation):
    return {
        code: int(status)
        for status, response in operation["responses"].items()
        if int(status) >= 400
        for code, entry in response["content"]["application/json"]["examples"].items()
        if entry["value"]["error"]["code"] == code
    }


def extract_shape(value):
    if isinstance(value, dict):
        return {name: extract_shape(item) for name, item in value.items() if name != "scores"}
    return [extract_shape(item) for item in value[:1]] if isinstance(value, list) else type(value)


def test_docs_need_no_internet(client):
    assets = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(assets) >= 2
    for asset in assets:
        assert asset.startswith("/")
        assert client.get(asset).status_code == 200


def test_examples_succeed_and_match_reply_shapes(server, operations):
    for name, operation in operations.items():
        if name in ("wordcloud", "metrics", "delete_feedback"):
            continue
        body = get_example(operation["requestBody"]) if "requestBody" in operation else None
        reply = server.request(operation["method"], operation["path"], json=body).raise_for_status()
        assert extract_shape(reply.json()) == extract_shape(
            get_example(operation["responses"]["200"])
        ), name
    server.delete("/feedback/1").raise_for_status()


def test_generated_client_calls_every_endpoint(server, operations):
    """The client derives its types from the document, and validates requests and replies."""

    def create_session(*arguments, **options) -> httpx2.Client:
        return httpx2.Client(*arguments, timeout=60, **options)

    api = OpenAPI.load_sync(
        str(server.base_url.join("/openapi.json")), session_factory=create_session
    )
    api.authenticate(Bearer=KEY)
    replies = {}
    for name, operation in operations.items():
        call = getattr(api._, name)
        if "requestBody" in operation:
            data = call.data.get_type().model_validate(get_example(operation["requestBody"]))
            replies[name] = call(data=data)
        elif name == "delete_feedback":
            replies[name] = call(parameters={"id": replies["add_feedback"].id})
        else:
            replies[name] = call()
    assert replies["classify"].label == "财经"
    assert replies["analyze"].results[0].id == "a-17"
    assert replies["wordcloud"].startswith(b"\x89PNG")
    assert replies["list_feedback"].feedback[-1].label == "农业"
    assert server.get("/feedback").json()["feedback"] == []


def test_plain_text_examples_and_query_options(server, operations):
    for name in ("classify", "keywords", "spellcheck", "wordcloud"):
        text, path = get_example(operations[name]["requestBody"], "text/plain"), f"/{name}"
        assert server.post(path, content=text, headers={"content-type": "text/plain"}).is_success
    options = {parameter["name"] for parameter in operations["keywords"]["parameters"]}
    assert options == {"title", "top_k", "method", "stop_words", "X-Request-ID"}
    batch = operations["keywords_batch"]
    assert list(batch["requestBody"]["content"]) == ["application/json"]
    assert "JSON only" in batch["description"]


def test_errors_are_listed_only_where_they_can_occur(server, operations):
    def find_operations(code):
        return {
            name for name, operation in operations.items() if code in get_error_statuses(operation)
        }

    assert find_operations("unknown_model") == {
        "classify",
        "classify_batch",
        "analyze",
        "add_feedback",
    }
    assert find_operations("json_as_text") == {"classify", "keywords", "spellcheck", "wordcloud"}
    assert find_operations("too_many_items") >= {"classify_batch", "analyze"}
    assert find_operations("unauthorized") == set(operations) - {"health"}
    for name, operation in operations.items():
        for body in (b"", b"[]", b'{"text": ""}', b'{"text": "", "model": ""}'):
            reply = server.request(operation["method"], operation["path"], content=body)
            if reply.is_error:
                assert (
                    get_error_statuses(operation)[reply.json()["error"]["code"]]
                    == reply.status_code
                ), name


def test_manual_lists_every_error(operations):
    manual = (ROOT / "docs/api.md").read_text("utf-8")
    for operation in operations.values():
        for code, status in get_error_statuses(operation).items():
            assert re.search(rf"^\| {status} \|.*`{code}`", manual, re.MULTILINE)


def test_fields_and_security_schemes_are_described(document):
    components = document["components"]
    for name, schema in components["schemas"].items():
        assert schema["title"] == name
        assert all(field["description"] for field in schema["properties"].values())
    assert "Enter" in components["securitySchemes"]["Bearer"]["description"]
    assert components["securitySchemes"]["ApiKey"]["name"] == "X-API-Key"


def test_schemathesis_finds_no_reply_outside_the_schema(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    options = f"--checks {checks},response_schema_conformance --header X-API-Key:{KEY}"
    options += " --seed 1 --max-examples 15 --phases examples,fuzzing"
    url = server.base_url.join("/openapi.json")
    command = [sys.executable, "-m", "schemathesis.cli", "run", str(url), *options.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout
