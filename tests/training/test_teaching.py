"""Few-shot training, seed words, self-training, multi-label data and corrections."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from newsbayes import Classifier, Document, InputError
from newsbayes.io.rows import Corpus
from newsbayes.storage import model_directory
from newsbayes.training.corpus import Example, read_examples
from newsbayes.training.trainer import DEFAULT_FEATURES, Options, train

from support.commands import invoke_command
from support.examples import EXAMPLES, TOPICS, write_jsonl

# They share no word, and no character of a word, with EXAMPLES.
UNSEEN = {"梅西梅开二度": "体育", "沪指涨停": "财经", "红烧肉配米饭": "美食"}
SEEDS = "体育: 比赛 球队 冠军\n财经：股市，央行，基金\n美食: 火锅 餐厅 厨师\n"
PAIRS = [
    Example(f"{one.text}，{other.text}", (one.label, other.label))
    for one, other in zip(EXAMPLES, EXAMPLES[20:] + EXAMPLES[:20], strict=True)
]


def predict_labels(classifier, texts):
    return [result.label for result in classifier.classify_many(list(texts))]


def test_word_vectors_generalize_from_a_tiny_corpus(tiny_model):
    classifier = Classifier(tiny_model)
    assert predict_labels(classifier, UNSEEN) == list(UNSEEN.values())
    assert classifier.classify("这是梅西，他很出色", explain=True).evidence[0].term == "梅西"


def test_tiny_model_has_low_confidence_on_other_subjects():
    pipeline = train(EXAMPLES[:2] + EXAMPLES[20:22]).pipeline
    others = ["明天有大到暴雨", "新款手机今天发布", "孩子们开学了", "这部电影很好看"]
    assert pipeline.predict_proba(others).max() < 2 / 3
    assert pipeline.predict_proba(["女排夺冠"])[0, 0] > 0.8


def test_the_evidence_adds_up_to_the_log_odds(tiny_model):
    classifier = Classifier(tiny_model)
    result, bias = classifier.classify("梅西比赛", explain=True), classifier.model.head.bias
    logs = np.log([result.probabilities[label] for label in classifier.classes]) - bias
    total = sum(evidence.weight for evidence in result.evidence)
    assert total == pytest.approx(logs[0] - logs.mean(), rel=0.1)


def test_no_word_vectors_option_trains_plain_naive_bayes(tmp_path):
    data = write_jsonl(tmp_path / "data.jsonl")
    invoke_command("train", data, "-o", tmp_path / "plain", "--no-word-vectors")
    assert predict_labels(Classifier(tmp_path / "plain"), ["梅西", "球队"]) == [None, "体育"]
    assert sum(path.stat().st_size for path in (tmp_path / "plain").iterdir()) < 100_000


def test_saved_model_does_not_need_the_bundled_vectors(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(model_directory, "BUNDLED_DIRECTORY", tmp_path)
    model_directory.load_bundled_vectors.cache_clear()
    assert predict_labels(Classifier(tiny_model), UNSEEN) == list(UNSEEN.values())


def test_english_is_learned_without_the_vectors():
    examples = [
        Example(f"the {word} film {n}", word) for word in ("great", "dull") for n in range(9)
    ]
    plain = Options(features=replace(DEFAULT_FEATURES, word_vectors=False))
    default, textbook = (train(examples, options).pipeline for options in (Options(), plain))
    assert default.predict_proba(["a dull book"]) == pytest.approx(
        textbook.predict_proba(["a dull book"])
    )


@pytest.mark.slow
def test_seeds_train_a_model_and_unusable_ones_are_reported(tmp_path):
    (tmp_path / "seeds.txt").write_text(SEEDS + "美食: 的 qzxv\n", "utf-8")
    completed = invoke_command(
        "train", "--seeds", "seeds.txt", "-o", "model", "--report", "r.html", cwd=tmp_path
    )
    assert predict_labels(Classifier(tmp_path / "model"), UNSEEN) == list(UNSEEN.values())
    for output in (completed.stderr, (tmp_path / "r.html").read_text("utf-8")):
        assert "no words: 的." in output
        assert "are written: qzxv." in output


def test_self_training_learns_new_terms(tmp_path):
    jargon = {"体育": "qzxa", "财经": "qzxb", "美食": "qzxc"}
    (tmp_path / "seeds.txt").write_text(SEEDS, "utf-8")
    lines = [f"{example.text} {jargon[example.label]}" for example in EXAMPLES] + ["球队投资火锅"]
    (tmp_path / "texts.txt").write_text("\n".join(lines), "utf-8")
    options = ["--seeds", "seeds.txt", "--unlabelled", "texts.txt", "--review", "next.jsonl"]
    invoke_command("train", *options, "-o", "model", cwd=tmp_path)
    assert predict_labels(Classifier(tmp_path / "model"), jargon.values()) == list(jargon)
    # The most probable text of each class comes first, as none has a label yet.
    rows = map(json.loads, (tmp_path / "next.jsonl").read_text("utf-8").splitlines()[:4])
    assert ("label next", "texts.txt:61") in [(row["why"], row["place"]) for row in rows]


def test_completed_review_sheet_is_training_data(tmp_path):
    (tmp_path / "seeds.txt").write_text(SEEDS, "utf-8")
    (tmp_path / "texts.txt").write_text(long := "球队投资火锅，" * 50, "utf-8")
    options = ["--seeds", "seeds.txt", "--unlabelled", "texts.txt", "--review", "next.csv"]
    invoke_command("train", *options, "-o", "model", cwd=tmp_path)
    sheet = tmp_path / "next.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b":1,,", ":1,美食,".encode()))
    assert [example[:2] for example in read_examples(Corpus([sheet]))] == [(long, "美食")]


def test_seeds_beside_examples_add_a_class_and_are_never_scored(tmp_path):
    (tmp_path / "seeds.txt").write_text("天气: 暴雨 降温 气象台\n", "utf-8")
    data = write_jsonl(tmp_path / "data.jsonl")
    completed = invoke_command("train", data, "--seeds", "seeds.txt", "-o", "model", cwd=tmp_path)
    assert "On 60 held-out texts" in completed.stdout
    assert predict_labels(Classifier(tmp_path / "model"), ["寒潮来袭，明天有大雪", "球队"]) == [
        "天气",
        "体育",
    ]


def test_wrong_labels_are_listed_first_with_their_rows(tmp_path):
    examples = [example._replace(text=f"<html><p>{example.text}</p>") for example in EXAMPLES]
    for row in (4, 47):
        examples[row] = examples[row]._replace(label="财经")
    ambiguous = Example("球队和教练的比赛，银行和央行", "财经")
    write_jsonl(tmp_path / "data.jsonl", [*examples, ambiguous])
    invoke_command("train", "data.jsonl", "-o", "model", "--review", "fix.jsonl", cwd=tmp_path)
    *rows, last = map(json.loads, (tmp_path / "fix.jsonl").read_text("utf-8").splitlines())
    assert last["opening"] == ambiguous.text
    assert {(row["place"], *row["suggested"], row["opening"]) for row in rows} == {
        ("data.jsonl:5", "体育", EXAMPLES[4].text),
        ("data.jsonl:48", "美食", EXAMPLES[47].text),
    }


@pytest.mark.parametrize("options", [[], ["--no-word-vectors"]])
@pytest.mark.slow
def test_multi_label_training_from_csv(tmp_path, options):
    rows = [f"{example.label},{example.text}" for example in EXAMPLES]
    rows += [f"{'、'.join(example.label)},{example.text}" for example in PAIRS]
    (tmp_path / "data.csv").write_text("\n".join(["类别,正文", *rows]), "utf-8")
    assert (
        "--multi-label" in invoke_command("train", "data.csv", "-o", "model", cwd=tmp_path).stderr
    )
    invoke_command("train", "data.csv", "-o", "model", "--multi-label", *options, cwd=tmp_path)
    texts = ["球队和教练的比赛新闻，厨师和餐厅的火锅新闻", "央行和利率是今天的银行新闻", ""]
    both, one, none = Classifier(tmp_path / "model").classify_many(texts)
    assert (sorted(both.labels), one.labels, none.labels) == (["体育", "美食"], ["财经"], [])
    assert sum(both.probabilities.values()) > 1.5
    completed = invoke_command("evaluate", "data.csv", "--model", "model", "--json", cwd=tmp_path)
    assert json.loads(completed.stdout)["micro_f1"] > 0.95


def test_multi_label_data_requires_multinomial_nb():
    with pytest.raises(InputError, match="multinomial-nb"):
        train(PAIRS, Options(algorithm="svm"))


FARMING = [
    "今年小麦喜获丰收，农民忙着收割",
    "水稻插秧时节，农技员下田指导",
    "玉米收购价上涨，种粮大户增收",
    "大棚蔬菜长势良好，菜农加紧采摘",
    "春耕备耕开始，化肥种子供应充足",
    "果园苹果成熟，果农喜迎丰收",
    "大豆种植面积扩大，亩产再创新高",
    "养殖户扩大生猪存栏，饲料价格回落",
    "棉花进入采收期，采棉机下地",
    "茶农抢采春茶，茶园一片繁忙",
]
OTHER_NEWS = ["央行宣布降息，股市应声大涨", "中国女排逆转巴西队", "教育部公布今年高考报名人数"]


def test_corrections_add_a_class_reach_similar_texts_and_can_be_undone():
    news, similar = Classifier("news"), "油菜开镰，农户抢收，今年收成好于往年"
    before = news.classify_many([*FARMING, similar, *OTHER_NEWS])
    for key, text in enumerate(FARMING):
        news.update(key, Document(text), ["农业"])
    assert predict_labels(news, [*FARMING, similar]) == ["农业"] * 11
    for actual, expected in zip(news.classify_many(OTHER_NEWS), before[11:], strict=True):
        assert (actual.label, actual.confidence) == (
            expected.label,
            pytest.approx(expected.confidence, abs=0.01),
        )
    for key in range(len(FARMING)):
        news.forget(key)
    assert news.classify_many([*FARMING, similar, *OTHER_NEWS]) == before


def test_one_correction_changes_only_similar_texts(tiny_model, tmp_path):
    classifier = Classifier(shutil.copytree(tiny_model, tmp_path / "model"))
    text = "球队老板卖掉了俱乐部的全部股份"
    classifier.update(1, Document(text), ["财经"])
    classifier.update(2, Document(f"<p>{text}</p>"), [" 美食"])
    assert predict_labels(classifier, [text, text + "吗"]) == ["美食", "美食"]
    assert predict_labels(classifier, [example.text for example in EXAMPLES]) == [
        example.label for example in EXAMPLES
    ]
    classifier.forget(2)
    assert (predict_labels(classifier, [text]), classifier.classes) == (
        ["财经"],
        tuple(sorted(TOPICS)),
    )


def test_shared_wording_does_not_propagate_a_correction():
    news, topics = Classifier("news"), Classifier("topics")
    news.update(1, Document("今年小麦喜获丰收"), ["农业"])
    assert predict_labels(news, ["今年电影票房喜获丰收", "今年夏粮小麦喜获大丰收"]) == [
        "娱乐",
        "农业",
    ]
    topics.update(1, Document("土耳其发生强烈地震，救援队连夜搜救"), ["自然灾害", "国际", "救援"])
    assert sorted(topics.classify("云南发生强烈地震，救援队连夜搜救").labels) == [
        "救援",
        "自然灾害",
    ]


def test_correction_overrides_the_filter_and_sets_multiple_labels():
    topics = Classifier("topics")
    topics.update(1, Document("I love this match"), ["足球", "英文"])
    assert sorted(topics.classify("I love this match").labels) == ["英文", "足球"]
