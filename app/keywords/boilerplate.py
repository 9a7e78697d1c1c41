"""Detection of boilerplate: bylines, credits, datelines, URLs and email addresses."""

import re

from newsbayes.keywords.triggers import Rule, Triggers
from newsbayes.text.addresses import find_addresses

_NAME = "[\u4e00-\u9fff]{2,4}"
_BYLINE = re.compile(
    rf"""(?:记者|责任编辑|编辑|责编|作者|通讯员|实习生|摄影|校对|来源)
         (?: [ ]?[:|/丨][ ]*[\u4e00-\u9fff]{{0,8}}(?:[ 、]{_NAME}(?![\u4e00-\u9fff])){{0,5}}
           | (?:[ 、]{_NAME}?){{1,5}}(?=[ )\]】/\n]|报道|$)
           | (?:{_NAME}?(?:、{_NAME}?){{0,5}})(?=[)\]】/]|报道|[ ]?实习|[ ]?通讯) )""",
    re.VERBOSE,
)
_NON_BRACKET = r"[^()\[\]【】\n]"
_CREDITS = re.compile(
    rf"[(\[【]{_NON_BRACKET}{{0,8}}(?:记者|编辑[ :]){_NON_BRACKET}{{0,30}}[)\]】]"
)
_MAX_CREDITS_PREFIX, _MAX_CREDITS_SUFFIX = 9, 34  # before and from the start of 记者 or 编辑
_DATELINE = re.compile(r"^[\u4e00-\u9fff]{2,10}\d\d?月\d\d?日[电讯]", re.MULTILINE)
_MAX_DATELINE_END = 200


def find_boilerplate(text: str, triggers: Triggers) -> list[tuple[int, int]]:
    """Return the start and end offsets of the boilerplate in normalized `text`."""
    bylines, credit_lines = list[tuple[int, int]](), list[tuple[int, int]]()
    for offset in triggers.get(Rule.BYLINE, ()):
        if (not bylines or offset >= bylines[-1][1]) and (byline := _BYLINE.match(text, offset)):
            bylines.append(byline.span())
        window = max(offset - _MAX_CREDITS_PREFIX, 0), offset + _MAX_CREDITS_SUFFIX
        credit_lines += map(re.Match.span, _CREDITS.finditer(text, *window))
    spans = bylines + credit_lines
    if Rule.DATELINE in triggers:
        spans += map(re.Match.span, _DATELINE.finditer(text, 0, _MAX_DATELINE_END))
    if Rule.ADDRESS in triggers:
        spans += find_addresses(text)
    return spans
