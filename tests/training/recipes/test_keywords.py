import gzip
import json
import random
import re

import pytest

from newsbayes import KeywordExtractor, ModelError
from newsbayes.storage.model_directory import open_model
from newsbayes.storage.model_writer import save_model
from newsbayes.training.recipes import data
from newsbayes.training.recipes.keywords import __main__ as recipe
from newsbayes.training.recipes.keywords import pos_tagger, wholeness_labels
from newsbayes.training.recipes.keywords.scoring import compute_keyword_f1

SUBJECTS = re.findall("..", "航母火锅芯片疫苗高铁熊猫钢琴台风股市电影足球卫星")
FILLERS = re.findall("..", "市场情况工作问题方面社会企业国家地区项目")


def write_rows(path, rows):
    path.parent.mkdir(parents=True)
    with gzip.open(path, "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def generate_rows(seed, count):
    """Yield rows whose keyword is the only repeated word, at random offsets in the body."""
    rng = random.Random(seed)
    for _ in range(count):
        subject, *others = rng.sample(SUBJECTS, 4)
        words = [subject] * 3 + others + rng.sample(FILLERS, 6)
        text = "，".join(rng.sample(words, len(words))) + "。"
        yield {"title": rng.choice(FILLERS), "text": text, "keywords": [subject]}


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    rows = list(generate_rows(0, 60))
    write_rows(directory / "news/toutiao/train.jsonl.gz", rows[:20])
    write_rows(directory / "text/briefs.jsonl.gz", rows)
    write_rows(directory / "keywords/one/dev.jsonl.gz", generate_rows(1, 100))
    write_rows(directory / "keywords/two/dev.jsonl.gz", generate_rows(2, 100))
    with (directory / "labels.txt").open("w") as labels:
        for row in rows:
            items = [f"+{wholeness_labels.hash_text(word, 6)}" for word in SUBJECTS + FILLERS]
            print(wholeness_labels.hash_text(data.to_document(row).joined, 12), *items, file=labels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wholeness_labels, "LABELS_PATH", directory / "labels.txt")
        patch.setattr(
            pos_tagger, "read_jieba_dictionary", lambda: dict.fromkeys(SUBJECTS + FILLERS, (9, "n"))
        )
        patch.setattr(recipe, "extract_with_jieba", lambda document: SUBJECTS[:5])
        recipe.build_model(directory, directory / "keywords-model")
    return directory / "keywords-model"


@pytest.mark.slow
def test_recipe_learns_keyword_pattern(model_directory):
    extractor, rows = KeywordExtractor(model_directory), list(generate_rows(3, 30))
    top_keywords = [extractor.extract(row["text"], title=row["title"])[0].word for row in rows]
    assert top_keywords == [row["keywords"][0] for row in rows]


@pytest.mark.slow
def test_model_card_has_held_out_score_per_set(model_directory):
    card = (model_directory / "README.md").read_text("utf-8")
    scores = re.findall(r"^\| (one|two) \| [\d.]+ \| ([\d.]+) \|", card, re.MULTILINE)
    assert scores == [("one", "33.3"), ("two", "33.3")]  # one keyword, always among the five


@pytest.mark.slow
@pytest.mark.parametrize("ranker", ["relevance", "wholeness"])
def test_model_with_reordered_features_is_rejected(model_directory, tmp_path, ranker):
    saved = open_model(model_directory, kind="keywords")
    names = saved.arrays[f"{ranker}_features"].copy()
    names[[0, 1]] = names[[1, 0]]
    arrays, manifest = saved.arrays | {f"{ranker}_features": names}, saved.manifest
    manifest = {"vectors": manifest["vectors"]}
    save_model(tmp_path / "m", kind="keywords", manifest=manifest, arrays=arrays, extra_files={})
    with pytest.raises(ModelError, match=f"{ranker} was fitted on other features"):
        KeywordExtractor(tmp_path / "m")


@pytest.mark.slow
def test_model_with_other_word_vectors_is_rejected(model_directory, tmp_path):
    arrays, manifest = open_model(model_directory, kind="keywords").arrays, {"vectors": "other"}
    save_model(tmp_path / "m", kind="keywords", manifest=manifest, arrays=arrays, extra_files={})
    with pytest.raises(ModelError, match="other word vectors"):
        KeywordExtractor(tmp_path / "m")


def test_keyword_f1_is_micro_averaged_and_case_insensitive():
    predictions, references = [["iPhone", "苹果", "手机"], []], [["IPHONE"], ["芯片", "华为"]]
    assert compute_keyword_f1(predictions, references) == pytest.approx(100 * 2 * 1 / (3 + 3))
