"""Web and e-mail addresses in normalized text. They are neither keywords nor misspellings."""

import re
from collections.abc import Iterator

_DOMAIN_HINT = re.compile(r"\.[a-z]{2}|\.[0-9]+\.")
_ASCII_RUN = re.compile("[!-~][!-~]{3,}+")  # without spaces
_ADDRESS = re.compile(
    r"""(?<![a-z0-9._%+-])
        (?: [a-z][a-z0-9+]*+:// | www\. | [a-z0-9._%+-]++@(?=[a-z0-9])
          | (?:[a-z0-9-]++\.)+(?:com|cn|net|org|gov|edu|io|tw|hk|uk|co|cc|tv|info|dev)(?![a-z]) )
        [a-z0-9._~:/?\#@$&*+=%-]*+""",
    re.VERBOSE,
)


def find_addresses(normalized: str) -> Iterator[tuple[int, int]]:
    """Yield the (start, end) span of each address in the lowercase text `normalized`."""
    # Searching for the hint is many times faster, and most texts have none.
    if "://" in normalized or ("." in normalized and _DOMAIN_HINT.search(normalized)):
        for ascii_run in _ASCII_RUN.finditer(normalized):
            for address in _ADDRESS.finditer(normalized, *ascii_run.span()):
                yield address.span()
