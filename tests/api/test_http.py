"""Clients, proxies and platforms as they behave in practice, against a server process."""

import gzip
import json
import re
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

import httpx
import pytest

from support.processes import COMMAND, run_server
from support.service import (
    PADDING,
    build_raw_post,
    get_error_message,
    list_workers,
    open_socket,
    start_server,
    sum_metric,
    suspend_process,
    wait_until,
)

pytestmark = pytest.mark.slow

SPORT = "中国女排在决赛中夺得冠军"
BODY = json.dumps({"text": SPORT}, ensure_ascii=False).encode()
LARGE_BODY = json.dumps({"text": SPORT + PADDING}).encode()
NO_KEY = {"x-api-key": ""}
H2C = ["Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABkAAQAAP__"]
JAVA = """
import java.net.URI;
import java.net.http.*;

public class Call {
    public static void main(String[] arguments) throws Exception {
        var body = HttpRequest.BodyPublishers.ofInputStream(() -> System.in);
        var request = HttpRequest.newBuilder(URI.create(arguments[0])).POST(body).build();
        var client = HttpClient.newHttpClient();
        var reply = client.send(request, HttpResponse.BodyHandlers.ofByteArray());
        System.out.writeBytes(reply.body());
        System.out.flush();
    }
}
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def require_program(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def run_json_command(command, body):
    return json.loads(subprocess.run(command, input=body, capture_output=True, check=True).stdout)


def post_with_curl_http2(client, body, *options):
    url = str(client.base_url.join("/classify"))
    return run_json_command(
        ["curl", "--http2", "--noproxy", "*", "--data-binary", "@-", *options, url], body
    )


@pytest.fixture(scope="module")
def proxied_client(tmp_path_factory):
    """A server with one pool process, a short body timeout, a key, CORS and a path prefix."""
    with run_server(
        tmp_path_factory.mktemp("strict"),
        *("--heavy-processes", 1, "--body-timeout", 2, "--root-path", "news/"),
        *("--cors-origins", "https://app.example"),
        PROMETHEUS_MULTIPROC_DIR="",
        NEWSBAYES_API_KEY="k3y\n",
    ) as client:
        client.headers["x-api-key"] = "k3y"
        yield client


def get_pool_process(client):
    assert client.post("/classify", content=LARGE_BODY).json()["label"] == "体育"
    [process] = list_workers(client.process.pid)
    return process


@require_program("curl")
@pytest.mark.parametrize(
    ("body", "options"),
    [(BODY, []), (LARGE_BODY, []), (SPORT.encode(), ["-H", "Content-Type: text/plain"])],
    ids=["small", "large", "plain"],
)
def test_curl_offering_http2_is_answered(client, body, options):
    assert post_with_curl_http2(client, body, *options)["label"] == "体育"


@require_program("javac")
def test_default_java_client_is_answered(client, tmp_path):
    (tmp_path / "Call.java").write_text(JAVA)
    command = ["java", tmp_path / "Call.java", str(client.base_url.join("/classify"))]
    assert run_json_command(command, BODY)["label"] == "体育"


def test_connection_stays_usable_after_upgrade_offer(client):
    requests = build_raw_post("/classify", BODY, *H2C) * 2 + build_raw_post(
        "/classify", BODY, "Connection: close"
    )
    with open_socket(client) as connection, connection.makefile("rb") as replies:
        connection.sendall(requests)
        assert replies.read().decode().count('"label":"体育"') == 3


def test_bare_uvicorn_drops_upgrade_body_and_buffers_whole_header():
    with start_server([sys.executable, "-m", "uvicorn", "newsbayes.main:app"]) as bare:
        with open_socket(bare) as connection, connection.makefile("rb") as reply:
            headers = [*H2C, "Content-Type: text/plain", "Connection: close"]
            connection.sendall(build_raw_post("/classify", SPORT.encode(), *headers))
            assert re.match(rb"HTTP/1.1 400.*body_lost", reply.read(), re.DOTALL)
        # The application can refuse a header only after uvicorn has buffered all of it.
        assert "headers" in get_error_message(
            bare.get("/health", headers={"x": "a" * 5_000_000}), 431
        )


def test_title_without_text_is_accepted(client):
    for path in ("/classify", "/keywords", "/spellcheck"):
        assert client.post(path, json={"title": SPORT}).status_code == 200
    reply = client.post("/classify/batch", json={"items": [{"title": SPORT}]})
    assert reply.json()["results"][0]["label"] == "体育"


@pytest.mark.parametrize("parameters", [";" * 60_000, "; charset*0=a; charset*=b"], ids=range(2))
def test_malformed_content_type_is_refused(client, parameters):
    reply = client.post("/classify", content=BODY, headers={"content-type": f"a/b{parameters}"})
    assert "Content-Type" in get_error_message(reply, 415)


def test_unterminated_header_is_refused_early(client):
    with open_socket(client) as connection:
        with suppress(ConnectionError):
            connection.sendall(b"GET /health HTTP/1.1\r\nX: " + b"a" * 30_000_000)
        assert re.match(rb"HTTP/1.1 400.*headers are over", connection.recv(999), re.DOTALL)


def test_compressed_body_is_refused(client):
    reply = client.post(
        "/classify", content=gzip.compress(BODY), headers={"content-encoding": "gzip"}
    )
    assert "uncompressed" in get_error_message(reply, 415)


@pytest.mark.parametrize(
    ("text", "encoding", "charset"),
    [
        ("学校 café", "utf-8", "ISO-8859-1"),
        ("café", "utf-8", "windows-1252"),
        ("学校", "utf-8", "gbk"),
        ("学校", "gbk", "gbk"),  # whose bytes are valid UTF-8 too
        ("school", "utf-16-le", "utf-16le"),
    ],
)
def test_body_is_decoded_despite_wrong_charset(client, text, encoding, charset):
    body = json.dumps({"text": text, "threshold": 1}, ensure_ascii=False).encode(encoding)
    headers = {"content-type": f"application/json; charset={charset}"}
    assert client.post("/spellcheck", content=body, headers=headers).json()["corrected"] == text


def test_body_timeout_returns_408(proxied_client):
    with open_socket(proxied_client) as connection, connection.makefile("rb") as reply:
        connection.sendall(build_raw_post("/classify", BODY, "X-API-Key: k3y").removesuffix(BODY))
        assert re.match(rb"HTTP/1.1 408.*body_too_slow", reply.read(), re.DOTALL)


def test_stalled_client_cannot_block_shutdown(tmp_path):
    with run_server(tmp_path, "--stop-timeout", 1) as client, open_socket(client) as connection:
        path = b"/static-offline-docs/swagger-ui-bundle.js"
        connection.sendall(b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % path * 50)
        wait_until(lambda: '"path": "other"' in client.log.read_text())
        with open_socket(client) as silent:
            silent.sendall(build_raw_post("/classify", BODY).removesuffix(BODY))
            assert client.get("/health").status_code == 200
            client.process.terminate()
            assert client.process.wait(30) == 0


@linux_only
def test_jobs_of_disconnected_clients_are_dropped(proxied_client):
    process = get_pool_process(proxied_client)
    before = process.io_counters().read_chars
    with suspend_process(process):
        for number in range(1, 6):
            with open_socket(proxied_client) as connection:
                connection.sendall(build_raw_post("/classify", LARGE_BODY, "X-API-Key: k3y"))
            wait_until(
                lambda n=number: (
                    sum_metric(proxied_client, "newsbayes_requests_total", status="499") == n
                )
            )
    get_pool_process(proxied_client)
    assert process.io_counters().read_chars - before < 3 * len(
        LARGE_BODY
    )  # the first, and the last


def test_idle_pool_process_is_replaced_after_it_dies(proxied_client):
    killed_process = get_pool_process(proxied_client)
    killed_process.kill()
    assert get_pool_process(proxied_client).pid != killed_process.pid


@linux_only
@pytest.mark.parametrize(
    ("start", "value", "end"),
    [(b'{"text":"a",', b'"k%d":0', b"}"), (b'{"items":[', b"[[%d]]", b"]}")],
    ids=["keys", "lists"],
)
def test_json_with_too_many_values_is_refused_before_parsing(proxied_client, start, value, end):
    def read_peak_kilobytes(process):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])

    processes = [proxied_client.process, get_pool_process(proxied_client)]
    before = sum(map(read_peak_kilobytes, processes))
    body = start + b",".join(value % number for number in range(690_000)) + end
    assert "too many" in get_error_message(
        proxied_client.post("/classify/batch", content=body), 413
    )
    assert sum(map(read_peak_kilobytes, processes)) - before < 100_000  # kB


def test_quotes_inside_strings_do_not_count_as_values(client):
    items = [{"text": '"a",{"b":[\\' * 4000}] * 20
    assert len(client.post("/classify/batch", json={"items": items}).json()["results"]) == 20


def test_unread_output_drops_log_lines_and_keeps_serving():
    with start_server([COMMAND, "serve"], subprocess.PIPE) as client:
        with open_socket(client) as connection, connection.makefile("rb") as replies:
            requests = build_raw_post("/keywords", b"") * 11_000 + build_raw_post(
                "/", b"", "Connection: close"
            )
            sender = threading.Thread(target=connection.sendall, args=(requests,))
            sender.start()
            assert replies.read().count(b"HTTP/1.1 400") == 11_000
            sender.join()
        assert sum_metric(client, "newsbayes_log_lines_lost_total") > 0
        client.process.terminate()
        assert client.process.wait(30) == 0


def wrap_with_read_only_mounts(directories, *command):
    """Return `command` wrapped to run in a mount namespace where `directories` are read-only."""
    script = "".join(
        f"mount --bind {path} {path} && mount -o remount,bind,ro {path} && " for path in directories
    )
    prefix = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        f'{script} cd /tmp && exec "$@"',
        "-",
    ]
    if (
        not shutil.which("unshare")
        or subprocess.run([*prefix, "true"], capture_output=True).returncode
    ):
        pytest.skip("needs mount namespaces")
    return [*prefix, *command]


def test_pool_needs_no_shared_memory():
    with start_server(wrap_with_read_only_mounts(["/dev/shm"], COMMAND, "serve")) as client:
        assert client.post("/classify", content=LARGE_BODY).json()["label"] == "体育"


def test_startup_fails_without_temporary_directory():
    command = wrap_with_read_only_mounts(["/tmp", "/var/tmp"], COMMAND, "serve", "--port", "0")
    result = subprocess.run(command, env={}, capture_output=True, text=True, timeout=60)
    assert (result.returncode, "TMPDIR" in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )


@pytest.mark.parametrize("prefix", ["", "/news"], ids=["stripped", "passed-on"])
def test_pages_and_endpoints_work_behind_path_prefix(proxied_client, prefix):
    for page in ("/", "/docs"):
        links = re.findall(
            r"""(?:src=|href=|url: )["']([^"']+)""", proxied_client.get(prefix + page).text
        )
        assert len(links) >= 3
        for link in links:
            path = urljoin(f"/news{page}", link)
            assert path.startswith("/news/")
            reply = proxied_client.get(prefix + path.removeprefix("/news"), headers=NO_KEY)
            assert reply.status_code == 200
    assert proxied_client.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": "/news"}]
    assert proxied_client.post(f"{prefix}/classify", content=BODY).json()["label"] == "体育"
    assert proxied_client.post(f"{prefix}/classify", headers=NO_KEY).status_code == 401


def test_empty_metrics_variable_and_key_with_newline_are_accepted(proxied_client):
    assert proxied_client.get("/models").status_code == 200
    assert sum_metric(proxied_client, "newsbayes_requests_total", path="/models", status="200") == 1


def test_cors_is_off_unless_origins_are_listed(client, proxied_client):
    headers = {"origin": "https://app.example", "access-control-request-method": "POST"}
    assert "access-control-allow-origin" not in client.options("/classify", headers=headers).headers
    assert proxied_client.options("/classify", headers=headers | NO_KEY).status_code == 200


def test_api_key_is_required_except_on_public_paths(proxied_client):
    for path in ("/health", "/", "/docs", "/openapi.json"):
        assert proxied_client.get(path, headers=NO_KEY).status_code == 200
    for path in ("/models", "/metrics"):
        assert proxied_client.get(path, headers=NO_KEY).json()["error"]["code"] == "unauthorized"
    url = proxied_client.base_url.join("/classify")
    attempts = [
        {},
        {"authorization": "Bearer k3"},
        {"authorization": "Bearer k3y"},
        {"x-api-key": "k3y"},
    ]
    with httpx.Client() as keyless_client:
        replies = [keyless_client.post(url, content=BODY, headers=headers) for headers in attempts]
    assert [reply.status_code for reply in replies] == [401, 401, 200, 200]
