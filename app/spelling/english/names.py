"""Detection of proper nouns and addresses, whose corrections are listed but never applied."""

import re

from newsbayes.spelling.english.prior import (
    IS_NAME,
    MAX_FUNCTION_WORD_ID,
    NO_WORD,
    EnglishVocabulary,
    get_pmi,
)
from newsbayes.spelling.english.tokens import CASE, IS_TERM, LOWER, TITLE

# Words that are always capitalized but are not names.
_CAPITALIZED_COMMON_WORD = re.compile(
    """I(?:['\\ ].*)? | (?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?
     | (?:Jan|Febr)uary | (?:Septem|Octo|Novem|Decem)ber
     | English | British | Spanish | (?:Chin|Japan)ese | (?:Americ|Europe|Afric)ans?""",
    re.VERBOSE,
)
_HONORIFIC = re.compile(r"\b(?:mrs?|ms|dr|prof|gen|sen|gov|rev|st|mt|[a-z](?=\.))\.? \Z", re.I)
_ACCOUNT = re.compile(r"(?:ID|id|[账帐信众]号|微信|微博|户名|昵称)[:：是为]? ?\Z")
_PARTICLE = re.compile("(?:v[ao]n|d[aeiu]|de[lnr]|dos|l[ae]|[ae]l|bin|ibn|te[nr])[ -][A-Zdl]")
_STREET = re.compile(r" (?:street|st|road|rd|avenue|ave|lane|boulevard)\b", re.I)
_NAME_CONTEXT = re.compile(
    r"""[ -][A-Z][a-z.] | ['’]s\b | : | [ ][(—–] | ,[ ](?:[0-9]|(?:who|an?|the)\b)
      | [ ](?:said|says|told|tells|added|wrote|asked|and[ ][A-Z][a-z])""",
    re.VERBOSE,
)


def is_possible_name(
    text: str,
    start: int,
    end: int,
    token: list[int],
    replacement: str,
    vocabulary: EnglishVocabulary,
) -> bool:
    """Return whether `text[start:end]` or its `replacement` may be a name.

    `token` is the span's first row in the token table. `replacement` has dictionary case.
    """
    if _CAPITALIZED_COMMON_WORD.fullmatch(replacement):
        return False
    if token[CASE] == TITLE or not replacement.islower():
        return True
    if token[CASE] == LOWER:
        is_street = text[start - 2 : start - 1].isdigit() and _STREET.match(text, end)
        is_account = token[IS_TERM] and _ACCOUNT.search(text, max(start - 4, 0), start)
        return bool(is_street or is_account or _PARTICLE.match(text, start))
    if token[IS_TERM] or _HONORIFIC.search(text, max(start - 6, 0), start):
        return True
    # The token starts a sentence or is all uppercase, so its case is not evidence of a name.
    word_id = vocabulary.word_ids.get(replacement, NO_WORD)
    if vocabulary.get_rare_entry(replacement) & IS_NAME and word_id > MAX_FUNCTION_WORD_ID:
        return True
    often_starts_sentence = (
        get_pmi(vocabulary.prior.bigrams, vocabulary.prior.full_stop_id, word_id) > 0
    )
    return not often_starts_sentence and bool(_NAME_CONTEXT.match(text, end))
