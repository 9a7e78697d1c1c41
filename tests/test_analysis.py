"""`Analyzer`: several engines in one pass, and an error for each invalid item."""

import numpy as np
import pandas as pd
import pytest

from newsbayes import Analyzer, Classifier, Document, InputError, KeywordExtractor, SpellChecker

TITLE, TEXT = "央行宣布降息", "我们因该关注股市，银行和基金今天上涨。"


@pytest.fixture(scope="module")
def analyzer(tiny_model):
    return Analyzer(tiny_model, keywords=False, max_characters=50)


def test_results_equal_separate_engines(tiny_model, news):
    analyzer = Analyzer([news, tiny_model], spellcheck=True, top_k=3, explain=True)
    result = analyzer.analyze(TEXT, title=TITLE, id="a")
    assert (result.id, result.error) == ("a", None)
    assert result.classes == {
        classifier.name: classifier.classify(TEXT, title=TITLE, explain=True)
        for classifier in (news, Classifier(tiny_model))
    }
    assert result.keywords == KeywordExtractor().extract(TEXT, title=TITLE, top_k=3)
    assert result.spelling == SpellChecker().check(TEXT, TITLE)


def test_every_item_type_is_accepted(analyzer):
    items = ["球队", Document("", "球队"), {"id": 7, "title": "球队"}, {"id": "7", "text": "球队"}]
    results = analyzer.analyze_many(items)
    assert [result.id for result in results] == [None, None, 7, "7"]
    assert {result.classes["tiny"].label for result in results} == {"体育"}
    assert {(result.keywords, result.spelling) for result in results} == {(None, None)}


@pytest.mark.parametrize(
    ("item", "id", "code", "cause"),
    [
        (None, None, "invalid_request", "object"),
        (["球队"], None, "invalid_request", "object"),
        ({"id": 1}, 1, "invalid_request", "text"),
        ({"id": 1, "text": 5}, 1, "invalid_request", "text"),
        ({"id": 1, "text": "球队", "title": ["a"]}, 1, "invalid_request", "title"),
        ({"id": 1, "title": "球队", "content": "银行"}, 1, "invalid_request", "content"),
        ({"id": True, "text": "球队"}, None, "invalid_request", "id"),
        ({"id": float("inf"), "text": "球队"}, None, "invalid_request", "id"),
        ({"id": 1, "text": "球队", 0: "a"}, 1, "invalid_request", "0: No such field"),
        ({"id": np.int64(1), "text": b"a"}, 1, "invalid_request", "text"),
        ({"id": 1.5, "text": "长" * 51}, 1.5, "text_too_long", "50"),
        ({"id": 1, "title": "长" * 51}, 1, "text_too_long", "50"),
    ],
    ids=range(12),
)
def test_invalid_item_gets_error_without_affecting_others(analyzer, item, id, code, cause):
    before, invalid, after = analyzer.analyze_many(["球队", item, "银行"])
    assert (invalid.id, invalid.classes, invalid.error.code) == (id, None, code)
    assert cause in invalid.error.message
    assert [result.classes["tiny"].label for result in (before, after)] == ["体育", "财经"]


def test_dataframe_records_are_accepted_and_non_lists_refused(analyzer):
    frame = pd.DataFrame({"id": [1, 2], "title": [None, "银行"], "text": ["球队", None]})
    results = analyzer.analyze_many(frame.to_dict("records"))
    assert [(result.id, result.classes["tiny"].label) for result in results] == [
        (1, "体育"),
        (2, "财经"),
    ]
    for argument in (frame, "球队", {"text": "球队"}, Document("球队", "银行")):
        with pytest.raises(InputError, match="list of items"):
            analyzer.analyze_many(argument)
