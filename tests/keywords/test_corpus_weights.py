"""Keyword weights over several texts, as word clouds use them."""

import pytest

from newsbayes import KeywordExtractor


def test_weigh_corpus_sums_scores_over_texts():
    extractor, text = KeywordExtractor(), "新能源汽车销量大涨，动力电池供不应求。"
    once = extractor.weigh_corpus([text])
    assert once
    assert extractor.weigh_corpus([text] * 3) == pytest.approx(
        {word: 3 * once[word] for word in once}
    )
