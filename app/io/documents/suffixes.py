"""File name suffixes of document formats. Importing this module loads no parser."""

PLAIN_SUFFIX = ".txt"
MARKDOWN_SUFFIXES = (".md", ".markdown")
HTML_SUFFIXES = (".html", ".htm")
WORD_SUFFIX = ".docx"
ARTICLE_SUFFIXES = (PLAIN_SUFFIX, *MARKDOWN_SUFFIXES, *HTML_SUFFIXES, WORD_SUFFIX)
UNSUPPORTED_SUFFIXES = (".doc", ".docm", ".odt", ".pdf", ".rtf", ".wps")
