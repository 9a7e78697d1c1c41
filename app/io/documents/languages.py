"""Language tags (BCP 47), as in HTML's `lang` and Word's `w:lang`."""

import re

_PRIMARY_SUBTAG = re.compile(r"[a-z]{2,3}(?![a-z])")
# English, undetermined languages, and languages whose script the English speller does not read.
_EDITABLE_LANGUAGES = re.compile(
    "en|eng|und|mul|zh|zho|chi|cn|cmn|yue|wuu|nan|hak|lzh|ja|ko|bo|ug|mn|ii|ru|uk|be|bg|mk|kk|ky"
    "|tg|el|hy|ka|ar|fa|ur|ps|he|yi|am|hi|mr|ne|bn|pa|gu|ta|te|kn|ml|si|th|lo|km|my"
)


def is_other_latin_language(tag: str) -> bool:
    """Return whether `tag` names a Latin-script language other than English."""
    tag = tag.strip().lower()
    if not (primary := _PRIMARY_SUBTAG.match(tag)):
        return False
    return not _EDITABLE_LANGUAGES.fullmatch(primary[0]) or ("-latn" in tag and primary[0] != "en")
