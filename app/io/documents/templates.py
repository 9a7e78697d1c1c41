"""Placeholders, template code, and other syntax of site generators that has no common parser."""

import re
from collections.abc import Iterator

from newsbayes.io.documents.spans import Range, Span, SpanKind

EMOJI_CODE = re.compile(r":(?<![A-Za-z0-9]:)[a-z][a-z0-9_-]{1,40}+:")
# Every branch stops at the next opening delimiter, so unclosed constructs take linear time.
_PLACEHOLDER = re.compile(
    r"""\{\{ (?:[^{}]|\{(?!\{)|\}(?!\}))*+ \}\}                 # Hugo shortcode, template variable
      | \{% (?:[^{%]|\{(?!%)|%(?!\}))*+ %\}                     # Jinja, Liquid or Hexo tag
      | <% (?:[^<%]|<(?!%)|%(?!>))*+ %>                         # ERB, EJS or JSP tag
      | <\?(?:php|=) (?:[^<?]|<(?!\?)|\?(?!>))*+ \?>            # PHP
      | [$\#%]\{ [^{}\n]*+ \}                                   # interpolated expression
      | \{ [$/]?\w[\w.\[\]|-]*+ (?:[:!,][^{}\n]*+)? \}          # format field
      | \{[ ]++ [\w.]++ [ ]++\}                                 # format field with padding
      | %\( [\w.]++ \) [-+\#\d.]*+ [a-z]                        # printf field
      | \\[A-Za-z]++\*? (?:\[[^\[\]\n]*+\]){0,2}                # LaTeX command and its arguments
        (?:\{ (?:[^{}\n]|\{[^{}\n]*+\})*+ \})++
    """,
    re.VERBOSE | re.ASCII,
)
_CONSTRUCT = re.compile(
    rf"""(?=[{{<$\#%\\\[\]:!])                                  # rejects other offsets quickly
    (?:  {_PLACEHOLDER.pattern}
       | \{{[\#.:][^{{}}\n]*+\}}                                # attribute list
       | \[\[[^\[\]\n]*+\]\]                                    # wiki link
       | \[[!@^][^\[\]\s]++\]                                   # alert, citation, note mark
       | \[/?[a-z_]++(?:[ ][a-z_-]++=[^\[\]\n]*+)\] | \[/[a-z_]++\]  # WordPress shortcode
       | \]\((?=[^()\n]*?\.[a-z])[^()\n]*+\)                    # link target with a space
       | \\\( (?:[^\\]|\\[^()])*+ \\\)                          # LaTeX inline math
       | \\\[ (?:[^\\]|\\[^\[\]])*+ \\\]                        # LaTeX display math
       | ^\$\$ (?:[^$]|\$(?!\$))*+ ^\$\$                         # display math after a text line
       | \$[ ](?=[^$\n]*?[=+^_\\])[^$\n]++(?<=[ ])\$(?![ ]?\d)  # inline math with padding
       | \A\{{\s*+"(?s:.*?)^\}}                                 # JSON front matter
       | ^(?::::++|!!!)[ ]?[\w-]++                              # directive name
       | {EMOJI_CODE.pattern})""",
    re.VERBOSE | re.MULTILINE | re.ASCII,
)
# The content between a pair of these is source code.
_CODE_TAG = re.compile(
    r"\{[{%][<%-]?\s*+(/|end)?(highlight|code|codeblock|raw|mermaid|katex|math)\b"
)


def find_placeholders(text: str) -> list[Range]:
    """Return the ranges of the placeholders and template tags, which any format may contain."""
    return [match.span() for match in _PLACEHOLDER.finditer(text)]


def find_template_spans(source: str) -> Iterator[Span]:
    """Yield verbatim spans for placeholders, shortcodes, emoji codes, wiki links and LaTeX."""
    open_tags: dict[str, int] = {}
    for match in _CONSTRUCT.finditer(source):
        start = match.start()
        if tag := _CODE_TAG.match(match[0]):
            if tag[1]:
                start = open_tags.pop(tag[2], start)
            else:
                open_tags[tag[2]] = start
        yield Span(start, match.end(), SpanKind.VERBATIM)
