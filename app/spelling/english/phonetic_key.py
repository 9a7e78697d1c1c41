"""A Metaphone-style key, which a phonetic misspelling shares with the correct word."""

from string import ascii_lowercase

import numpy as np

from newsbayes.numeric.arrays import Ints
from newsbayes.numeric.jit import jit

_BOUNDARY, _LETTER = " ", ascii_lowercase
_ANY = _BOUNDARY + _LETTER
# Each rule is (previous letter, letter, next letter, letter after that, output). The first
# matching rule applies.
_RULES = [
    (_BOUNDARY, "kgp", "n", _ANY, ""),
    (_BOUNDARY, "w", "r", _ANY, ""),
    (_BOUNDARY, "p", "s", _ANY, ""),
    (_BOUNDARY, "aeiou", _ANY, _ANY, "A"),
    (_LETTER, "aeiouyhw", _ANY, _ANY, ""),
    ("m", "b", _BOUNDARY, _ANY, ""),
    (_ANY, "p", "p", "h", ""),
    (_ANY, "p", "h", _ANY, "f"),
    (_LETTER, "g", "h", _ANY, ""),
    (_ANY, "t", "c", "h", ""),
    (_ANY, "cs", "h", _ANY, "S"),
    (_LETTER, "s", "cs", "i", ""),
    (_LETTER, "cst", "i", "aou", "S"),
    (_ANY, "t", "h", _ANY, "T"),
    (_ANY, "x", _ANY, _ANY, "ks"),
    (_ANY, "c", "eiy", _ANY, "s"),
    (_ANY, "z", _ANY, _ANY, "s"),
    (_ANY, "d", "g", "eiy", ""),
    (_ANY, "g", "eiy", _ANY, "j"),
    (_ANY, "cq", _ANY, _ANY, "k"),
    *((_ANY, letter, _ANY, _ANY, letter) for letter in _LETTER),
]
# For each of the four context slots and each ASCII code, a bit mask of the rules that accept it.
_RULE_MASKS = np.array(
    [
        [
            sum(1 << n for n, rule in enumerate(_RULES) if chr(code) in rule[slot])
            for code in range(128)
        ]
        for slot in range(4)
    ]
)
_RULE_MASKS[[0, 2, 3], ord("'")] = _RULE_MASKS[[0, 2, 3], ord("v")]  # silent, but not a boundary
_RULE_OUTPUTS = np.array([[*rule[-1].encode(), 0, 0][:2] for rule in _RULES], np.uint8)
_SPACE = ord(_BOUNDARY)


@jit
def compute_phonetic_key(word: Ints) -> Ints:
    """Return the key of a lowercase ASCII `word`, as ASCII codes."""
    key, count, previous_code = np.empty(2 * len(word), np.uint8), 0, 0
    for index in range(len(word)):
        matching_rules = -1
        for slot in range(4):
            context_index = index + slot - 1
            matching_rules &= _RULE_MASKS[
                slot, word[context_index] if 0 <= context_index < len(word) else _SPACE
            ]
        rule = 0
        while matching_rules and not matching_rules >> rule & 1:
            rule += 1
        for part in range(2):
            if _RULE_OUTPUTS[rule, part] and _RULE_OUTPUTS[rule, part] != previous_code:
                key[count], count = _RULE_OUTPUTS[rule, part], count + 1
        previous_code = _RULE_OUTPUTS[rule, 1] or _RULE_OUTPUTS[rule, 0]
    return key[:count]
