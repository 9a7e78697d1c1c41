"""The English spelling recipe and its evaluation."""

import gzip
import json
import os

import pytest

from newsbayes import SpellChecker
from newsbayes.training.recipes.spelling_en import evaluation

WORDS = """the a of and to is in it we cat sat on mat oil weekly grommet said government receive
    believe people because their there friend which house water little before would about can't
    they're school little money again every thought through never should other another together
    different important question children country answer morning mother father letter number"""


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:codecs.open")  # pypinyin calls it as it is imported
def test_recipe_builds_model_with_user_text(tmp_path, capsys):
    if not os.environ.get("CI"):
        pytest.importorskip("pocketsphinx", reason="it needs the recipes extra")
    from newsbayes.training.recipes.spelling_en import __main__ as recipe

    def write_rows(name, rows):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))

    long_words = [word for word in WORDS.split() if len(word) > 4]
    misspellings = [
        {"wrong": w[:n] + w[n + 1 :], "right": w} for w in long_words for n in range(1, len(w))
    ]
    write_rows("spell-en/misspellings/train.jsonl.gz", misspellings)
    write_rows("spell-en/toefl/dev.jsonl.gz", [{"wrong": "goverment", "right": "government"}])
    write_rows("spell-en/norvig1/dev.jsonl.gz", [{"wrong": "freind", "right": "friend"}] * 2)
    write_rows(
        "spell-en/jfleg/dev.jsonl.gz", [{"source": "the peple said", "target": "the people said"}]
    )
    for part in ("train", "dev"):
        write_rows(f"news/wire/{part}.jsonl.gz", [{"text": "华为发布 HarmonyOS 和 chiplet"}] * 4)
    (tmp_path / "english-words.10").write_text(WORDS)
    (tmp_path / "english-upper.10").write_text("London\nMalaysia\n")
    (tmp_path / "ours.txt").write_text("Oil the grommit weekly.\n" * 50)
    options = ["--scowl", tmp_path, "--text", tmp_path / "ours.txt", "-o", tmp_path / "own"]
    recipe.main([str(argument) for argument in (tmp_path, *options)])
    assert "| jfleg, misspelt words fixed | 100.00 |" in capsys.readouterr().out
    checked = SpellChecker(english=tmp_path / "own").check("oil the grommit, oil the gromit")
    assert checked.corrected == "oil the grommit, oil the grommit"


def test_evaluation_aligns_split_and_joined_words():
    sentence = {
        "source": "a b teh to to ofthe in to cta x",
        "target": "a b the to to of in to cat x",
    }
    sets = {name: [{"wrong": "Teh", "right": "the"}] for name in ("toefl", "norvig1")}
    corrector = evaluation.Corrector(lambda _: "The", lambda _: "a b the to of the in to cta y")
    scores = list(evaluation.compute_scores({**sets, "jfleg": [sentence]}, corrector).values())
    assert scores == pytest.approx([100, 100, 100 / 3, 200 / 7])
