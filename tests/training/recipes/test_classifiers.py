"""The recipes of the classifiers and the word vectors, on a tiny data directory."""

import gzip
import json
import os
import runpy
import sys

import pytest

from newsbayes import Classifier
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.storage.model_directory import open_model
from newsbayes.text.hashing import hash_words

from support.examples import EXAMPLES, TOPICS

pytestmark = pytest.mark.slow

CHAT = [
    f"{who}{what}"
    for who in ("你", "我们", "亲爱的你")
    for what in ("吃饭了吗", "到家了吧", "快睡啦")
]
ADVERTS = [f"全场{n}折优惠，详询店内{word}" for n in "三五七" for word in ("经理", "客服", "热线")]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")

    def write_rows(name, rows):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (directory / f"{name}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))

    labeled_rows = [
        {"text": text, "sections": [label], "topics": [label], "picked": ["spread", "hard"][n % 2]}
        for n, (text, label, _) in enumerate(EXAMPLES)
    ]
    messages = [{"text": text, "label": "ham"} for text in CHAT]
    mixed = messages + [{"text": text, "label": "spam"} for text in ADVERTS]
    for part in ("train", "dev"):
        write_rows(f"editor/{part}", labeled_rows)
        write_rows(
            f"news/paper/{part}",
            [{"title": "快讯", "text": text, "label": label} for text, label, _ in EXAMPLES],
        )
        for name, rows in {"zh-personal": messages, "zh-email": mixed, "en-sms": mixed}.items():
            write_rows(f"spam/{name}/{part}", rows)
    write_rows("text/briefs", [{"text": "据悉" + example.text} for example in EXAMPLES])
    write_rows("spell-en/jfleg/dev", [{"target": "This is an essay."}])
    (directory / "labels.json").write_text(json.dumps({label: [label] for label in TOPICS}))
    topics = [{"topic": name, "english": "x", "section": name, "covers": "y"} for name in TOPICS]
    (directory / "topics.json").write_text(json.dumps(topics))
    return directory


@pytest.fixture
def build(data, tmp_path, monkeypatch):
    def run_recipe(recipe):
        monkeypatch.setattr(sys, "argv", [recipe, str(data), "-o", str(tmp_path / recipe)])
        runpy.run_module(f"newsbayes.training.recipes.{recipe}", run_name="__main__")
        assert "{" not in (tmp_path / recipe / "README.md").read_text("utf-8")
        return tmp_path / recipe

    return run_recipe


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("news", {"球队夺得决赛冠军": "体育", "央行下调利率": "财经"}),
        ("topics", {"球队夺得决赛冠军": "体育", "央行下调利率": "财经"}),
        ("spam", {"全场五折优惠": "spam", "你到家了吗": "ham"}),
        ("news_filter", {"快讯：球队和教练的新闻": "news", "你到家了吗": "other"}),
    ],
)
def test_a_classifier_builds(build, recipe, expected):
    results = Classifier(build(recipe)).classify_many(list(expected))
    assert [result.label for result in results] == list(expected.values())


@pytest.mark.skipif(not os.environ.get("CI"), reason="it downloads gensim, for an older Python")
def test_the_word_vectors_build(build):
    vectors = WordVectors.from_arrays(open_model(build("vectors"), kind="vectors").arrays)
    is_known, rows = vectors.words.find(hash_words(["球队", "火箭"]))
    assert is_known.tolist() == [True, False]
    assert abs(vectors.rows[rows[0]]).max() == 127
