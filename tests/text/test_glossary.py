import re

from hypothesis import given
from hypothesis import strategies as st

from newsbayes.text.addresses import find_addresses
from newsbayes.text.characters import to_codes
from newsbayes.text.glossary import Glossary

LETTERS = "ab中文"


@given(st.text(LETTERS + ",", max_size=30), st.sets(st.text(LETTERS, min_size=1, max_size=3)))
def test_glossary_finds_occurrences_at_word_boundaries_shortest_first(text, terms):
    word_interiors = {match.start() for match in re.finditer("(?<=[ab])(?=[ab])", text)}
    expected = [
        (start, start + length)
        for length in (1, 2, 3)
        for start in range(len(text) - length + 1)
        if text[start : start + length] in terms and not word_interiors & {start, start + length}
    ]
    assert list(zip(*Glossary(terms).find(to_codes(text)), strict=True)) == expected


def test_find_addresses():
    text = "详见https://a.cn/x?y=1,或写信给 li.si@b.com。版本3.5和node.js不是,t.co是"
    addresses = [text[start:end] for start, end in find_addresses(text)]
    assert addresses == ["https://a.cn/x?y=1", "li.si@b.com", "t.co"]
