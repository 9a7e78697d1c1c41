"""Seeds with a background class, seed matches, the use of a pool, and review rounds."""

import csv
import json
import pickle

import numpy as np
import pytest
from scipy.special import logit
from sklearn.base import clone

from newsbayes import Classifier, InputError
from newsbayes.io.rows import Corpus
from newsbayes.io.spool import Spool
from newsbayes.training import TextClassifier, load_pipeline
from newsbayes.training.corpus import Example, read_examples
from newsbayes.training.data.pool import sample_pool
from newsbayes.training.trainer import DEFAULT_FEATURES, Options, train

from support.commands import invoke_command
from support.examples import EXAMPLES, write_jsonl

SEEDS = {"召回": ["召回", "隐患"], "裁员": ["裁员", "layoffs"], "其他": []}
BRANDS = ["丰田", "大众", "福特", "宝马", "奔驰", "本田"]
RECALLS = [f"{brand}因安全气囊存在隐患召回部分进口汽车" for brand in BRANDS]
HAZARDS = [
    f"{city}排查校园食堂卫生隐患" for city in ("北京", "上海", "广州", "成都", "西安", "武汉")
]
LAYOFFS = [f"{brand}宣布裁员，涉及数千名员工" for brand in BRANDS]
POOL = [*RECALLS, *HAZARDS, *LAYOFFS, *(example.text for example in EXAMPLES)]


def to_unlabeled(texts):
    return [Example(text, ()) for text in texts]


def predict_labels(trained, texts):
    return trained.pipeline.predict(texts).tolist()


@pytest.fixture(scope="module")
def watch_list(tmp_path_factory):
    directory = tmp_path_factory.mktemp("watch")
    lines = [f"{label}: {' '.join(words)}" for label, words in SEEDS.items()]
    (directory / "seeds.txt").write_text("\n".join(lines), "utf-8")
    invoke_command("train", "--seeds", "seeds.txt", "-o", "model", cwd=directory)
    return directory / "model"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("某品牌奶粉被召回", "召回"),
        ("<p>传该公司将大规模<b>裁</b>員</p>", "裁员"),
        ("今天天气晴朗，适合出游。" * 500 + "公司裁员", "裁员"),
        ("Mass LAYOFFS announced", "裁员"),
        ("playoffs layoffsx", "其他"),
        ("丰田发布新款汽车", "其他"),
        ("", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_background_class_needs_no_other_data(watch_list, text, expected):
    assert Classifier(watch_list).classify(text).label == expected


def test_seed_word_does_not_match_across_texts(watch_list):
    results = Classifier(watch_list).classify_many(["大使应召", "回国述职", "裁员"])
    assert [result.label for result in results] == ["其他", "其他", "裁员"]


def test_evidence_credits_the_seed_word(watch_list):
    first, *others = Classifier(watch_list).classify("奶粉被召回", explain=True).evidence
    assert (first.term, first.spans) == ("召回", [(3, 5)])
    assert first.weight > 3 + sum(evidence.weight for evidence in others)


def test_only_a_model_with_seeds_needs_format_3(watch_list, tiny_model):
    manifests = [(path / "manifest.json").read_text("utf-8") for path in (watch_list, tiny_model)]
    assert [json.loads(manifest)["format"] for manifest in manifests] == [3, 2]


def test_pipeline_predicts_like_the_service_and_refits_with_its_seeds(watch_list):
    classifier, pipeline = Classifier(watch_list), load_pipeline(watch_list)
    served = classifier.classify(RECALLS[0]).probabilities
    assert pickle.loads(pickle.dumps(pipeline)).predict_proba(RECALLS[:1])[0] == pytest.approx(
        [served[label] for label in classifier.classes]
    )
    refitted = clone(pipeline).fit(HAZARDS, ["其他"] * len(HAZARDS))
    assert refitted.predict([LAYOFFS[0], HAZARDS[0]]).tolist() == ["裁员", "其他"]


def test_multi_label_background_is_the_absence_of_other_labels():
    model = TextClassifier(seeds=SEEDS).fit([LAYOFFS[0], HAZARDS[0]], [["裁员"], []])
    predicted = model.predict(["召回汽车后又裁员", "女排夺冠"])
    assert [model.classes_[row == 1].tolist() for row in predicted] == [["召回", "裁员"], ["其他"]]


def test_pool_reveals_a_seed_word_that_occurs_in_other_contexts():
    texts = ["南京排查工地消防隐患", "奶粉被召回"]
    assert predict_labels(train([], seeds=SEEDS), texts) == ["召回", "召回"]
    trained = train([], seeds=SEEDS, unlabelled=to_unlabeled(POOL))
    assert predict_labels(trained, texts) == ["其他", "召回"]
    assert ": 隐患." in trained.notes[0]


def test_pool_keeps_a_seed_word_that_is_an_alternative():
    trained = train([], seeds={"风险": ["裁员", "食堂"], "其他": []}, unlabelled=to_unlabeled(POOL))
    assert predict_labels(trained, ["南京检查食堂"]) == ["风险"]


def test_labels_teach_new_words_and_seeds_keep_counting():
    examples = [Example(f"{brand}将辞退千名工人", "裁员") for brand in BRANDS]
    trained = train(examples, seeds=SEEDS, unlabelled=to_unlabeled(POOL))
    texts = ["工厂将辞退数百名工人", "奶粉被召回", "银行裁员", "女排夺冠", "丰田发布新款汽车"]
    assert predict_labels(trained, texts) == ["裁员", "召回", "裁员", "其他", "其他"]
    assert trained.held_out.compute_scores()["classes"]["裁员"]["count"] == len(examples)


def test_seed_match_counts_without_a_background_class():
    trained = train([], seeds={"乙": ["球队"], "甲": ["股市"]})
    with_matches, without_matches = (
        result.pipeline.predict_proba(["球队上市", "女排上市"])[:, 0]
        for result in (trained, trained.with_model(seeds=None))
    )
    assert logit(with_matches) - logit(without_matches) == pytest.approx([0.25, 0], abs=0.01)


def test_sample_keeps_rare_matches_and_the_size_of_each_stratum():
    texts = ["晴天"] * 6000 + ["隐患"] * 900 + ["隐患召回"] * 3
    examples, weights, _ = sample_pool(to_unlabeled(texts), Spool(), SEEDS, DEFAULT_FEATURES)
    sampled = np.array([example.text for example in examples])
    assert [(sampled == text).sum() for text in dict.fromkeys(texts)] == [5000, 300, 3]
    totals = [weights[sampled == text].sum() for text in dict.fromkeys(texts)]
    assert totals == pytest.approx([6000, 900, 3])


@pytest.mark.parametrize(("match_count", "is_used"), [(100, False), (500, True)])
def test_pool_is_not_used_if_many_labeled_texts_represent_it(match_count, is_used):
    labeled = Spool(Example("召回" if row < match_count else "晴天", "") for row in range(1000))
    pool = to_unlabeled(["召回"] + ["晴天"] * 9)
    assert bool(sample_pool(pool, labeled, SEEDS, DEFAULT_FEATURES).examples) == is_used


@pytest.mark.parametrize(
    ("seeds", "options", "message"),
    [
        (SEEDS | {"无关": []}, Options(), "其他 and 无关"),
        (SEEDS, Options(algorithm="svm"), "algorithm='svm'"),
        ({"其他": []}, Options(), "only one class"),
    ],
)
def test_invalid_watch_list_is_rejected(seeds, options, message):
    with pytest.raises(InputError, match=message):
        train([], options, seeds=seeds)


def test_pseudo_labels_without_a_gain_leave_the_model_unchanged():
    rng = np.random.default_rng(0)
    noise = ["，".join(map(chr, rng.integers(0x4E00, 0x5200, 30))) for _ in range(100)]
    examples = [Example(text, "ab"[index % 2]) for index, text in enumerate(noise[:30])]
    plain, with_pool = (train(examples, unlabelled=to_unlabeled(pool)) for pool in ([], noise[30:]))
    assert "not learned from" in with_pool.notes[0]
    assert (with_pool.pipeline.predict_proba(noise) == plain.pipeline.predict_proba(noise)).all()


def test_review_only_lists_rows_without_learning_from_them(watch_list, tmp_path):
    (tmp_path / "pool.txt").write_text("\n".join(POOL), "utf-8")
    options = ["--seeds", watch_list.with_name("seeds.txt"), "--unlabelled", "pool.txt"]
    options += ["--review-only", "--review", "next.jsonl"]
    invoke_command("train", *options, "-o", "model", cwd=tmp_path)
    models = Classifier(watch_list), Classifier(tmp_path / "model")
    assert models[0].classify_many(POOL) == models[1].classify_many(POOL)
    rows = [*map(json.loads, (tmp_path / "next.jsonl").read_text("utf-8").splitlines())]
    assert sorted(row["text"] for row in rows) == sorted(POOL)
    assert {"召回", "裁员"} <= {row["suggested"][0] for row in rows[:5]}


def edit_sheet(path, labels_by_text):
    """Set the labels of these texts in a CSV or JSON Lines review sheet, and return its rows."""
    lines = path.read_text("utf-8-sig").splitlines()
    rows = list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))
    for row in rows:
        row["label"] = labels_by_text.get(row["text"], row["label"])
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return rows


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
@pytest.mark.slow
def test_review_sheet_corrects_labels_and_is_not_listed_again(tmp_path, suffix):
    examples = [
        example._replace(label="财经") if row in (4, 47) else example
        for row, example in enumerate(EXAMPLES)
    ]
    data = write_jsonl(tmp_path / "data.jsonl", examples)
    first, second = tmp_path / f"first{suffix}", tmp_path / f"second{suffix}"
    (tmp_path / "pool.txt").write_text(f"{EXAMPLES[0].text}\n女排夺冠\n沪指涨停", "utf-8")
    options = ["--unlabelled", tmp_path / "pool.txt", "-o", tmp_path / "model", "--review"]
    invoke_command("train", data, *options, first)
    assert len(edit_sheet(first, {EXAMPLES[4].text: "体育", "女排夺冠": "体育"})) == 4

    examples[4] = EXAMPLES[4]
    expected = sorted(example[:2] for example in [*examples, Example("女排夺冠", "体育")])
    for paths in ([data, first], [first, data]):
        assert sorted(example[:2] for example in read_examples(Corpus(paths))) == expected
    invoke_command("train", data, first, *options, second)
    assert [row["text"] for row in edit_sheet(second, {})] == [EXAMPLES[47].text, "沪指涨停"]
