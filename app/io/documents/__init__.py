"""Document formats, parsed into prose segments with source offsets.

A parser labels the spans of its source that are not prose. `spans.mask_spans` overwrites them
without moving any character, so the prose segments that remain keep their source offsets.

| Module | Parses |
| --- | --- |
| `html`, `markdown`, `templates` | One markup language each |
| `languages` | The language tags of HTML and Word |
| `mixed` | A `text` value, which has no declared format |
| `articles`, `docx` | Files, which they also write back with edits |

To add a file format, implement `edits.Article` and register it in `articles.read_article`.
"""
