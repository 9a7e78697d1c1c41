"""Extends uvicorn's httptools protocol. No other module uses uvicorn's internals.

The overrides fix two faults that `test_bare_uvicorn_*` in tests/api/test_http.py reproduces:

- uvicorn drops the body of a request with `Upgrade: h2c`, which Java's default client and
  `curl --http2` send. The fix needs `data_received`, `_unset_keepalive_if_required` and
  `_should_upgrade`.
- uvicorn buffers a header of any length before the application can refuse it. The fix needs
  `on_headers_complete`, `on_body` and `send_400_response`.

uvicorn also writes a reply's headers and body separately. Joining them needs `cycle.transport` and
`expect_100_continue`, and saved 8% of the CPU time of `/classify` on 32 connections.
"""

from asyncio import Transport
from typing import cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from newsbayes.api.errors import ApiError
from newsbayes.api.middleware import MAX_HEADER_BYTES


class _CoalescingTransport:
    """Holds the first write, a reply's headers, and sends it with the second, its body."""

    __slots__ = ("_headers", "_transport")

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._headers: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._headers is None:
            self._headers = data
        else:
            self._transport.write(self._headers + data)
            self._headers = b""

    def close(self) -> None:
        self._transport.close()


class Protocol(HttpToolsProtocol):
    """Answers a request that offers `Upgrade: h2c` in HTTP/1.1, and limits the header size."""

    _unparsed_bytes = 0

    def data_received(self, data: bytes | memoryview) -> None:
        self._unset_keepalive_if_required()
        self._unparsed_bytes += len(data)
        try:
            self.parser.feed_data(data)
        except HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
        except HttpParserUpgrade as upgrade:
            self._parse_without_upgrade(bytes(data[upgrade.args[0] :]))
        if self._unparsed_bytes > 2 * MAX_HEADER_BYTES:  # the middleware refuses shorter headers
            self.send_400_response(
                ApiError("head_too_large", limit=MAX_HEADER_BYTES).format_message()
            )

    def on_headers_complete(self) -> None:
        self._unparsed_bytes = 0
        previous_cycle = self.cycle
        super().on_headers_complete()
        is_post = self.cycle is not previous_cycle and self.scope["method"] == "POST"
        if is_post and not self.expect_100_continue:  # "100 Continue" must be sent at once
            self.cycle.transport = cast(Transport, _CoalescingTransport(self.transport))

    def on_body(self, body: bytes) -> None:
        self._unparsed_bytes = 0
        super().on_body(body)

    def _should_upgrade(self) -> bool:
        return True  # so that uvicorn leaves such a request to `_parse_without_upgrade`

    def _parse_without_upgrade(self, remaining_data: bytes) -> None:
        """Parse the request again without its Upgrade header, so that httptools reads the body."""
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        if method == b"CONNECT":
            self.send_400_response("This is not a proxy.")
            return
        lines = [b"%s %s HTTP/%s" % (method, self.url, version)]
        lines += [name + b": " + value for name, value in self.headers if name != b"upgrade"]
        self.parser = HttpRequestParser(self)
        self.data_received(b"\r\n".join([*lines, b"", remaining_data]))
