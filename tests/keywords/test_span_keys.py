import numpy as np
import pytest

from newsbayes.keywords.span_keys import compute_span_key, fill_suffix_keys
from newsbayes.text.characters import to_codes
from newsbayes.text.hashing import hash_words

TEXT = "新能源汽车 AI🙂" * 20


@pytest.mark.parametrize("length", [0, 1, 2, 64, 65, 128, 129, len(TEXT) - 3])
def test_span_key_equals_stored_key(length):
    suffix_keys = np.empty(len(TEXT) + 1, np.uint64)
    fill_suffix_keys(to_codes(TEXT), suffix_keys)
    assert compute_span_key(suffix_keys, 3, 3 + length) == hash_words([TEXT[3 : 3 + length]]).item()
