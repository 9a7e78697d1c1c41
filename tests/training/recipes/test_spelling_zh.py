"""The Chinese spelling recipe, on a corpus of a few hundred made-up sentences."""

import gzip
import json
import sys
import warnings
from itertools import product

import pytest

from newsbayes import SpellChecker
from newsbayes.spelling.checker import Checked, Correction
from newsbayes.spelling.chinese.language_model import LanguageModel
from newsbayes.spelling.chinese.padded_text import PADDING, TextScorer
from newsbayes.spelling.findings import Suggestion

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "codecs.open")  # pypinyin calls it as it is imported
    from newsbayes.training.recipes.spelling_zh import corpora, scoring
    from newsbayes.training.recipes.spelling_zh.__main__ import main

SUBJECTS = [
    "王建国和工人们",
    "我们",
    "学校的老师",
    "这家公司",
    "研究人员",
    "当地政府",
    "志愿者",
    "医生",
]
ADVERBIALS = ["今年", "明天", "在会议上", "再一次", "已经", "认真地"]
PREDICATES = [
    "应该提高工作效率",
    "介绍了发展计划",
    "应该解决实际问题",
    "参加了新闻发布会",
    "完成了任务",
]
SENTENCES = ["{}{}{}。".format(*parts) for parts in product(SUBJECTS, ADVERBIALS, PREDICATES)]
ARTICLES = [f"第{n}期\n{sentence}{SENTENCES[n * 7 % 240]}" for n, sentence in enumerate(SENTENCES)]
MEASURED = "今天的天气非常晴朗。"


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode()))


@pytest.fixture
def data_directory(tmp_path):
    pairs = [{"source": text.replace("应", "因"), "target": text} for text in SENTENCES]
    document = {"source": "我们因该解决实际问题。", "edits": [[2, 3, "应", "wrong"]]}
    rows = {
        "news/chinanews/train": [{"text": text} for text in (*ARTICLES, MEASURED)],
        "spam/zh-sms/train": [{"label": "ham", "text": "原因是蓝色的金子不见了,度过难关"}],
        "spell-zh/cscd-ns/train": pairs[5:],
        "spell-zh/cscd-ns/dev": pairs[:5],
        "spell-zh/cctc/train": [document],
        "spell-zh/cctc/dev": [document],
        "spell-zh/clean-news/dev": [{"source": text, "target": text} for text in SENTENCES[5:9]],
        **{f"{name}/dev": [{"text": MEASURED}] for name in corpora.MEASURED},
    }
    for name, records in rows.items():
        write_rows(tmp_path / f"data/{name}.jsonl.gz", records)
    return tmp_path / "data"


@pytest.mark.slow
def test_recipe_learns_annotated_errors_and_custom_text(data_directory, tmp_path, monkeypatch):
    own = "".join(f"{who}{when}采购了澜晶镀膜。\n" for who, when in product(SUBJECTS, ADVERBIALS))
    (tmp_path / "ours.csv").write_text(f"text\n{own}", "utf-8")
    options = ["--text", tmp_path / "ours.csv", "-o", tmp_path / "ours-zh"]
    monkeypatch.setattr(sys, "argv", ["spelling_zh", *map(str, [data_directory, *options])])
    main()
    checker = SpellChecker(chinese=tmp_path / "ours-zh")
    assert checker.check("医生今年因该提高工作效率。").corrected == "医生今年应该提高工作效率。"
    language = LanguageModel.from_arrays(checker.saved[0].arrays)
    assert TextScorer(language).score_text("澜晶镀膜").text.orders[PADDING + 3] == 4
    assert "| cscd-ns | 5 | default | 100.0 |" in (tmp_path / "ours-zh/README.md").read_text(
        "utf-8"
    )


def test_measured_and_held_out_text_stays_out_of_the_language_model(data_directory):
    published = corpora.read_published(data_directory, [])
    known = set(f"{published.edited}\n{published.other}".split("\n"))
    unseen = {sentence for text in published.held_out for sentence in corpora.split_sentences(text)}
    assert unseen and len(known) > 100
    assert known.isdisjoint({MEASURED, *SENTENCES[:9], *unseen})


def test_sentence_and_edit_scores():
    columns = list("xxxxcc"), list("cyxxzc"), list("cccccc")
    score = scoring.score_sentences(*columns)
    assert (score.precision, score.recall) == (pytest.approx(100 / 3), 25)
    assert scoring.score_sentences(*columns, lenient=True).precision == 50
    row = {"source": "的的好坏", "edits": [[0, 1, "", "extra"], [2, 3, "很", "wrong"]] * 2}
    edits = [(1, "", True), (2, "很", False), (3, "块", True)]
    corrections = [
        Correction(offset, offset + 1, "", is_applied, [Suggestion(replacement, 1)], "wrong")
        for offset, replacement, is_applied in edits
    ]
    assert scoring.score_edits([row], [Checked("", corrections)]) == (1, 2, 4)
