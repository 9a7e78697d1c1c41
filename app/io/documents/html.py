"""HTML, tokenized by `html.parser`.

Two rules differ from a browser's, because news text uses angle brackets too. A token is markup
only if it is plausible as HTML, so `<Code Geass>` is text. An unclosed construct never extends to
the end of the input.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from string import ascii_letters, digits
from typing import NamedTuple

from newsbayes.io.documents.languages import is_other_latin_language
from newsbayes.io.documents.spans import Range, Span, SpanKind, replace_spans, resolve_overlaps

type Attributes = list[tuple[str, str | None]]


def _build_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


# These can be inside a word. Any other tag ends a line. Stored models' terms depend on this set.
_INLINE_ELEMENTS = _build_set("a b big em font i mark s small span strong sub sup u")
_RUBY_ELEMENTS = _build_set("rb rp rt rtc ruby")
_MAX_ANNOTATION_TOKENS = 8  # in one <rt>, so that an unclosed one hides little
_VOID_ELEMENTS = _build_set("area base br col embed hr img input link meta param source track wbr")
_RAW_TEXT_ELEMENTS = ("script", "style")
_VERBATIM_ELEMENTS = _build_set("code del kbd math pre rp rt s samp strike sub sup textarea tt var")
_END_TAG_OPTIONAL = _build_set("body br dd div dt hr html img li p tbody td th tr wbr")
_ELEMENTS = (_INLINE_ELEMENTS | _VERBATIM_ELEMENTS | _END_TAG_OPTIONAL) | _build_set(
    """abbr address area article aside audio base bdi bdo blockquote button canvas caption center
    cite col colgroup details dfn dialog dl embed fieldset figcaption figure footer form frame h1 h2
    h3 h4 h5 h6 head header hgroup iframe input ins label legend link main marquee menu meta nav
    nobr noscript object ol optgroup option param picture q ruby script section select source style
    summary svg table template tfoot thead time title track ul video"""
)
_BOOLEAN_ATTRIBUTES = _build_set(
    """allowfullscreen alt amp async autofocus autoplay border checked class compact contenteditable
    controls crossorigin defer disabled download hidden href id itemscope leaf loop multiple muted
    nomodule noshade novalidate nowrap open playsinline readonly required reversed scoped selected
    src style title"""
)
_PROOFREADING_OPT_OUTS = {("spellcheck", "false"), ("translate", "no")}
_READ_ONLY_HINT = re.compile(r"(?:lang|spellcheck)\s*=|translate", re.IGNORECASE)

_ALPHANUMERICS = ascii_letters + digits
_TAG_NAME = re.compile(r"</?([A-Za-z][A-Za-z0-9:-]*+)(?=[\s/>])")
_ATTRIBUTE_NAME = re.compile(r"[a-z_:@#][a-z0-9_:.-]*+")
_DECLARATION = re.compile(r"<!--|<!\[|\]\]>|<[!?][A-Za-z]")
_RAW_TEXT_TAG = re.compile(r"<(/?)(script|style)(?=[\s/>])", re.ASCII | re.IGNORECASE)
_UNPAIRED_BRACKET = re.compile(r"<(?!!--)(?=[^<>]*+(?:<|\Z))")
# A value without its closing quotation mark extends over ASCII only, so it hides no Chinese text.
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[!-~]*+(?:[ -~]{1,200}+\Z)?)"""
_TRUNCATED_TAG = re.compile(
    rf"""</?(?P<name>[a-z][a-z0-9]*+|\Z)
        (?P<attributes>\s++[\w:-]++={_VALUE} (?:(?:\s++[\w:-]++){{1,2}}={_VALUE})*+)?
        (?:\s*+[\w:-]*+[/.…]*+\Z)?""",
    re.VERBOSE | re.ASCII,
)
_ENTITY_NAME = "(?:[a-z][a-z0-9]{1,31}|#[0-9]{1,7}|#x[0-9a-f]{1,6})"
# Each repeated escaping, as in `&amp;nbsp;`, adds one `amp;`.
_ENTITY = re.compile(
    rf"&(?:(?:amp;){{1,3}}{_ENTITY_NAME};|{_ENTITY_NAME};?)", re.ASCII | re.IGNORECASE
)
_ESCAPED_BRACKET = re.compile("&(?:amp;){0,3}(?:lt|#0*60|#x0*3c);", re.IGNORECASE)


class _Token(NamedTuple):
    start: int
    end: int
    name: str  # as written; empty for a comment, a declaration or a malformed tag
    attributes: Attributes | None  # None unless it is a start tag


class _Scope(NamedTuple):
    """An open element, with the states that its content inherits."""

    name: str
    is_opted_out: bool
    has_other_language: bool


class _Tokenizer(HTMLParser):
    """Records where each token starts. The input is one line, so a column is an offset."""

    CDATA_CONTENT_ELEMENTS = _RAW_TEXT_ELEMENTS  # type: ignore[misc]
    RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self) -> None:
        super().__init__()
        self.events: list[tuple[int, bool, Attributes | None]] = []  # offset, is markup, attributes

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        self.events.append((self.getpos()[1], True, attrs))

    def handle_data(self, data: str) -> None:
        self.events.append((self.getpos()[1], False, None))

    def _record_markup(self, _: str, /) -> None:
        self.events.append((self.getpos()[1], True, None))

    handle_startendtag = handle_starttag
    handle_endtag = handle_comment = handle_decl = _record_markup  # type: ignore[assignment]
    handle_pi = unknown_decl = _record_markup  # type: ignore[assignment]


def parse_html(source: str, *, verbatim: bool = False, any_attribute: bool = False) -> list[Span]:
    """Return the sorted, disjoint spans of the tags, comments, scripts and entities in `source`.

    With `verbatim`, also mark the content of code, struck text and note marks. With
    `any_attribute`, accept a tag whose attribute names are not ASCII, as in `<NBA 湖人>`.
    """
    tags = list(_find_tags(source, verbatim, any_attribute)) if "<" in source else []
    entities = list(_find_entities(source)) if "&" in source else []
    if verbatim:
        entities = [_extend_to_word(source, entity) for entity in entities]
    return resolve_overlaps(tags + entities) if entities or verbatim else tags


def parse_escaped_html(source: str, *, verbatim: bool = False) -> list[Span] | None:
    """Parse HTML that was escaped, as in feeds. Return None if it has no escaped tag."""
    if not _ESCAPED_BRACKET.search(source):
        return None
    entities = list(_find_entities(source))
    decoded = replace_spans(source, entities, lambda entity: entity.decoded)
    spans = parse_html(decoded, verbatim=verbatim)
    if not any(decoded[span.start] == "<" for span in spans):
        return None
    offsets: list[int] = []  # in `source`, of each character of `decoded`
    offset = 0
    for entity in entities:
        offsets += [*range(offset, entity.start), *[entity.start] * len(entity.decoded)]
        offset = entity.end
    offsets += range(offset, len(source) + 1)
    spans = [span._replace(start=offsets[span.start], end=offsets[span.end]) for span in spans]
    if verbatim:
        entities = [_extend_to_word(source, entity) for entity in entities]
    return resolve_overlaps(spans + entities)


def find_read_only_ranges(source: str) -> list[Range]:
    """Return the sorted, disjoint ranges of the text that its elements protect from edits.

    Such text is in a Latin-script language other than English, or is opted out of translation or
    spell checking. An element without an end tag ends with its parent or at its next sibling.
    """
    if not _READ_ONLY_HINT.search(source):
        return []
    ranges, offset = [], 0
    scopes, open_counts = [_Scope("", False, False)], Counter[str]()
    for token in [*_tokenize(source), _Token(len(source), len(source), "", None)]:
        if (scopes[-1].is_opted_out or scopes[-1].has_other_language) and offset < token.start:
            ranges.append((offset, token.start))
        offset, name = token.end, token.name.lower()
        is_sibling = name == scopes[-1].name and name in _END_TAG_OPTIONAL and name != "div"
        if open_counts[name] and (token.attributes is None or is_sibling):
            while (closed := scopes.pop().name) != name:
                open_counts[closed] -= 1
            open_counts[name] -= 1
        is_empty = name in _VOID_ELEMENTS or source.endswith("/>", 0, token.end)
        if name and token.attributes is not None and not is_empty:
            scopes.append(_build_scope(name, token.attributes, scopes[-1]))
            open_counts[name] += 1
    return ranges


def _build_scope(name: str, attributes: Attributes, parent: _Scope) -> _Scope:
    # The second pass of `_tokenize` makes quotation marks underscores, which splits a class list.
    values = {key.strip("_"): (value or "").strip("_").lower() for key, value in attributes}
    language = values.get("lang", values.get("xml:lang"))
    return _Scope(
        name,
        parent.is_opted_out
        or "notranslate" in (*values.get("class", "").split(), *values)
        or not _PROOFREADING_OPT_OUTS.isdisjoint(values.items()),
        parent.has_other_language if language is None else is_other_latin_language(language),
    )


def _find_entities(source: str) -> Iterator[Span]:
    for match in _ENTITY.finditer(source):
        decoded = match[0]
        for _ in range(max(decoded.count(";"), 1)):
            decoded = unescape(decoded)
        if decoded != match[0]:
            yield Span(*match.span(), SpanKind.ENTITY, decoded)


def _extend_to_word(source: str, entity: Span) -> Span:
    """Extend an entity for a letter, apostrophe or hyphen over the ASCII letters next to it."""
    if not (entity.decoded.isalpha() and entity.decoded < "\u2e80") and (
        entity.decoded not in "'’-‐‑\xad"
    ):
        return entity
    start, end = entity.start, entity.end
    while start and source[start - 1].isascii() and source[start - 1].isalpha():
        start -= 1
    while end < len(source) and source[end].isascii() and source[end].isalpha():
        end += 1
    return Span(start, end, SpanKind.VERBATIM)


def _find_tags(source: str, verbatim: bool, any_attribute: bool) -> Iterator[Span]:
    """Yield a span for each plausible tag. Only verbatim spans overlap others."""
    truncated_tag = _find_truncated_tag(source)
    tokens = _tokenize(source[: truncated_tag.start] if truncated_tag else source)
    last_end_tags = {
        name: token.start
        for token in tokens
        if token.attributes is None
        for name in (token.name, token.name.lower())
    }
    open_elements: defaultdict[str, list[_Token]] = defaultdict(list)
    content_end = 0  # of the last script, style sheet or ruby annotation
    for index, token in enumerate(tokens):
        start, end, name, attributes = token
        if start < content_end or not _is_markup(source, token, last_end_tags, any_attribute):
            continue
        name = name.lower()
        if attributes is not None and name in _RAW_TEXT_ELEMENTS and index + 1 < len(tokens):
            following = tokens[index + 1]
            if following.attributes is None and following.name.lower() == name:
                end = content_end = following.end
        # Proofreading does not join the text of a ruby, since a fix would contradict its reading.
        is_ruby = name in _RUBY_ELEMENTS and not verbatim
        if is_ruby and attributes is not None and name in ("rp", "rt"):
            end = content_end = _find_annotation_end(tokens, index)
        is_inline = is_ruby or name in _INLINE_ELEMENTS
        yield Span(start, end, SpanKind.INLINE if is_inline else SpanKind.BREAK)
        if verbatim and attributes is not None:
            open_elements[name].append(token)
        elif verbatim and open_elements[name]:
            start_tag = open_elements[name].pop()
            if name in _VERBATIM_ELEMENTS or (
                name not in ("html", "body")
                and _PROOFREADING_OPT_OUTS.intersection(start_tag.attributes or ())
            ):
                yield Span(start_tag.start, end, SpanKind.VERBATIM)
    if truncated_tag and truncated_tag.start >= content_end:
        yield truncated_tag


def _find_annotation_end(tokens: list[_Token], index: int) -> int:
    """Return where the content of the <rt> or <rp> `tokens[index]` ends, even without end tag."""
    following = tokens[index + 1 : index + 1 + _MAX_ANNOTATION_TOKENS]
    starts = (token.start for token in following if token.name.lower() in _RUBY_ELEMENTS)
    return next(starts, tokens[index].end)


def _find_truncated_tag(source: str) -> Span | None:
    """Return the span of a last tag that lacks its `>`, as in a summary cut at a fixed length."""
    start = source.rfind("<")
    if start < source.rfind(">") or not (match := _TRUNCATED_TAG.match(source, start)):
        return None
    name = match["name"]
    if match["attributes"]:
        is_tag = name in _ELEMENTS
    else:  # the name may be incomplete, and `a<b` or `t<time` is a comparison
        is_operand = len(name) < 2 or (start > 0 and source[start - 1] in _ALPHANUMERICS)
        is_tag = (
            match.end() == len(source)
            and (source.startswith("</", start) or not is_operand)
            and any(element.startswith(name) for element in _ELEMENTS)
        )
    return Span(start, match.end(), SpanKind.BREAK) if is_tag else None


def _is_markup(
    source: str, token: _Token, last_end_tags: dict[str, int], any_attribute: bool
) -> bool:
    """Return whether `token` is plausible as HTML, as opposed to text in angle brackets."""
    start, end, name, attributes = token
    if not name:
        return bool(_DECLARATION.match(source, start))
    if attributes is None or (any_attribute and not source[start:end].isascii()):
        return True
    lowercase = name.lower()
    is_closed = last_end_tags.get(name if name.istitle() else lowercase, -1) > start
    for attribute, value in attributes:
        if value is not None:
            return bool(_ATTRIBUTE_NAME.fullmatch(attribute))
        if attribute not in _BOOLEAN_ATTRIBUTES and not attribute.startswith(("data-", "v-")):
            # One letter may be a variable, as in `a<b and c>d`.
            has_evidence = "=" in source[start:end] or (is_closed and len(name) > 1)
            return has_evidence and name in _ELEMENTS and attribute.isascii()
    return (
        is_closed
        or name in _ELEMENTS
        or (":" in name and name == lowercase)  # as in Word's <o:p>
        or source[end - 2] == "/"
        or (lowercase in _END_TAG_OPTIONAL and not attributes)
    )


def _tokenize(source: str) -> list[_Token]:
    """Return the markup tokens of `source`, in at most two passes.

    If a stray `<` or quotation mark makes one token swallow others, the second pass ends every
    tag at its first `>`.
    """
    prepared = _prepare_input(source)
    tokens, end = _run_tokenizer(source, prepared)
    if end < len(source) or any(_is_runaway(source, token) for token in tokens):
        prepared = _UNPAIRED_BRACKET.sub("_", prepared).replace('"', "_").replace("'", "_")
        tokens, _ = _run_tokenizer(source, prepared)
    return tokens


def _run_tokenizer(source: str, prepared: str) -> tuple[list[_Token], int]:
    """Return the markup tokens, and the offset at which an unclosed one stopped the tokenizer."""
    tokenizer = _Tokenizer()
    tokenizer.feed(prepared)
    offsets = [*(event[0] for event in tokenizer.events), tokenizer.getpos()[1]]
    tokens = []
    for (start, is_markup, attributes), end in zip(tokenizer.events, offsets[1:], strict=True):
        if is_markup:
            match = _TAG_NAME.match(source, start)
            tokens.append(_Token(start, end, match[1] if match else "", attributes))
    return tokens, offsets[-1]


def _is_runaway(source: str, token: _Token) -> bool:
    """Return whether `token` contains an angle bracket outside a comment or a quoted value."""
    content = source[token.start + 1 : token.end - 1]
    if ("<" not in content and ">" not in content) or content.startswith("!--"):
        return False
    if not token.name or not token.attributes:
        return True
    return not all(_ATTRIBUTE_NAME.fullmatch(name) for name, _ in token.attributes)


def _prepare_input(source: str) -> str:
    """Return `source` as one line of the same length, without unclosed comments and scripts."""
    prepared = source.replace("\n", " ").replace("&", "_").replace("</>", "___")
    if "<![CDATA[" in prepared:  # feeds wrap HTML in it, so only the delimiters are markup
        prepared = prepared.replace("<![CDATA[", "<!------>").replace("]]>", "<?>")
    comments_end = prepared.rfind("-->") + 1
    prepared = prepared[:comments_end] + prepared[comments_end:].replace("<!--", "_!--")
    last_end_tags = {
        name: match.start()
        for match in _RAW_TEXT_TAG.finditer(prepared)
        if match[1]
        for name in (match[2], match[2].lower())
    }

    def rename_if_unclosed(match: re.Match[str]) -> str:
        name = match[2] if match[2].istitle() else match[2].lower()
        is_closed = match[1] or last_end_tags.get(name, -1) > match.start()
        return match[0] if is_closed else "<" + "x" * len(name)

    return _RAW_TEXT_TAG.sub(rename_if_unclosed, prepared)
