"""English spelling, through `SpellChecker` and `EnglishSpeller`."""

import random
import string
import tarfile
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from newsbayes import ModelError, SpellChecker
from newsbayes.spelling.english.distance import build_letter_masks, compute_edit_distance
from newsbayes.spelling.english.prior import to_letters
from newsbayes.spelling.english.speller import KIND, EnglishSpeller
from newsbayes.spelling.findings import HIDDEN
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY, open_model
from newsbayes.storage.model_writer import save_model

from support.paths import FIXTURES


@pytest.fixture(scope="module")
def speller():
    return EnglishSpeller()


@pytest.fixture(scope="module")
def checker():
    return SpellChecker()


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ("tha cat sat on teh mat", "the cat sat on the mat"),
        ("Recieve", "Receive"),
        ("RECIEVE", "RECEIVE"),
        ("🎉 这个 featrue 很好", "🎉 这个 feature 很好"),
        (
            "a fotograf of the house",
            "a photograph of the house",
        ),  # four edits, but the same phonetic key
        ("the goverment’s plan", "the government’s plan"),
        ("it is one ofthe best", "it is one of the best"),
        ("what a beau tiful day", "what a beautiful day"),
        ("a well-knwon writer", "a well-known writer"),
        ("peple are loosing their jobs", "people are losing their jobs"),
        ("a glass of watr", "a glass of water"),  # context chooses
        ("the civil watr ended", "the civil war ended"),
        ("a peice of cake", "a piece of cake"),  # it could be read as pinyin
        ("on teh\nnext line", "on the\nnext line"),
        ("Teh Chinese team won on Wendsday", "The Chinese team won on Wednesday"),
        ("I think hes right", "I think he's right"),
        ("they didnt come", "they didn't come"),
        ("youre right, theyre late", "you're right, they're late"),
        ("im sure they wont come", "I'm sure they won't come"),
        ("I cant go", "I can't go"),
        ("its a good day", "it's a good day"),
        ("the childrens books", "the children's books"),
        ("the the", "the"),
        ("The the cat went to to the the the door", "The cat went to the door"),
        ("The government government said so.", "The government said so."),
    ],
)
def test_errors_are_corrected(checker, original, expected):
    assert checker.check(original).corrected == expected


@pytest.mark.parametrize(
    "text",
    [
        "The website's payroll folder isn’t open 24/7, and we'd've gone.",
        "colour\norganise\nsmartphone\nblockchain",
        "the behavior of my favorite neighbor, the behaviour of my favourite neighbour",
        "Income per capita rose, and the dog wagged its tail.",
        "订单 ab3921-x 见",
        "比亚迪发布 DiLink 系统，支持 iOS",
        "see teh_value, tehValue, teh.txt, /usr/teh, @teh, #teh, --teh and teh()",
        "a naïve café résumé, in NFD too: re\u0301sume\u0301",
        f"open {HIDDEN * 5} now",
        "",
        "wo shi zhongguo ren",
        "She posted it on douyin, and we ate mantou and jiaozi.",
        "hao hao xue xi, tian tian xiang shang",
        "He said ni hao to me",
        "记者 zhangxiaoming 来自 Shijiazhuang",
        "The govern-\nment gave infor-\nmation",
        "The govern-\r\n  ment gave infor- mation to the presi\xaddent",
        "the infor\nmation was dis\ncovered",
        "He had had enough, and said that that was very very bad.",
        "They met in Bora Bora.",
        "the end of the\nthe next line",
    ],
)
def test_correct_text_has_no_findings(checker, text):
    assert checker.check(text).corrections == []


@pytest.mark.parametrize(
    "text",
    [
        "We met Kowalczyk and Thandiwe at the NHTSA office.",
        "Mr. Smiht met Jhon Brigs in Chicgo.",
        "Smiht, 45, was arrested.",
        "Carpentar said it was fine.",
        "Shenzen is a big city, and so is chicgo.",
        "She lives at 12 Downng Street, and he at 14 bakr street.",
        "记者 Jhon Smiht 报道（微信ID：upolitics）",
        "douyin",
        "I gave her her book.",
        "Please log in in the morning.",
    ],
)
def test_names_and_ambiguous_words_are_unchanged(checker, text):
    assert checker.check(text).corrected == text


FOREIGN_SENTENCES = [
    "Le gouvernement est avec vous",
    "El pueblo tiene la palabra",
    "Das haben wir nicht gewusst",
    "Non abbiamo paura del futuro",
    "Nós temos muito orgulho disso",
    "Wij hebben geen tijd meer",
    "Kami akan terus bekerja keras",
    "Chung toi rat vui duoc gap ban",
    "Bunu hep birlikte yapacagiz",
    "Non est ad astra mollis e terris via",
    "Vi har inte tid med det",
]


@pytest.mark.parametrize("sentence", FOREIGN_SENTENCES)
@pytest.mark.parametrize(
    "template", ["{}.", "法国总统说：“{}。”", "She said “{}” and left the stage."]
)
def test_other_languages_are_unchanged(checker, template, sentence):
    text = template.format(sentence)
    assert checker.check(text).corrected == text


def test_english_around_a_foreign_quotation_is_corrected(checker):
    text = "The presidnet said “Le gouvernement est avec vous” and then left the buidling."
    expected = "The president said “Le gouvernement est avec vous” and then left the building."
    assert checker.check(text).corrected == expected


@pytest.mark.parametrize(
    "word",
    [
        *("caf&eacute;", "caf&#233;", "prot&eacute;g&eacute;", "couldn&rsquo;t", "&eacute;tude"),
        *(f"co{hyphen}ordinate" for hyphen in "\u2010\u2011\u2012\u2212\uff0d"),
        *("deﬁnition", "couldn´t", "shouldn‘t", "jusqu'à"),
    ],
)
def test_entities_hyphens_and_accents_are_part_of_their_word(speller, word):
    assert speller.check(f"Prices at the {word} rose.") == []


def test_typo_next_to_a_unicode_hyphen_is_corrected(checker):
    assert checker.check("a well\u2011knwon writer").corrected == "a well\u2011known writer"


@pytest.mark.parametrize(
    "word", ["livestream", "photobomb", "influencers", "unmuted", "upvoted", "glitchy", "paytech"]
)
def test_plausible_new_word_is_not_applied(checker, word):
    text = f"They’d said it wouldn't {word}."
    assert checker.check(text).corrected == text
    # Other typos raise the passage's error rate, and with it every suggestion's probability.
    checked = checker.check(f"Some peple say taht the {word} was good.")
    assert checked.corrected == f"Some people say that the {word} was good."
    assert word in [correction.original for correction in checked.corrections]


@pytest.mark.parametrize(
    "word",
    ["statin", "bourse", "laksa", "agentic", "fait accompli", "chargé d’affaires", "l'amour"],
)
def test_rare_word_is_not_replaced(checker, word):
    checked = checker.check(f"Some peple say taht the {word} was good.")
    assert checked.corrected == f"Some people say that the {word} was good."


@pytest.mark.parametrize(("word", "expected"), [("develope", "develop"), ("belive", "believe")])
def test_misspelling_that_a_large_dictionary_lists_is_corrected(checker, word, expected):
    assert checker.check(f"We want to {word} it.").corrected == f"We want to {expected} it."


@pytest.mark.parametrize("word", ["togo", "turkiye", "omani", "niue", "chna", "turky", "CHIINA"])
def test_no_applied_edit_changes_a_country(checker, word):
    text = f"The team flew to {word} on Monday."
    assert checker.check(text, threshold=0).corrected == text


@pytest.mark.parametrize("missing", [("established_",), ("established_", "language_")])
def test_format_2_model_without_newer_tables_uses_the_bundled_ones(tmp_path, missing):
    bundled = open_model(BUNDLED_DIRECTORY / KIND, kind=KIND).arrays
    arrays = {name: array for name, array in bundled.items() if not name.startswith(missing)}
    save_model(tmp_path / "stored", kind=KIND, manifest={}, arrays=arrays, extra_files={})
    stored = EnglishSpeller(tmp_path / "stored")
    assert stored.check(FOREIGN_SENTENCES[0]) == []
    assert stored.check("the goverment is with you")
    assert [finding.may_apply for finding in stored.check("She takes a statin daily.")] == [False]


def test_misspelled_location_is_listed_but_never_applied(checker):
    [correction] = checker.check("He flew to Malysia today.", threshold=0).corrections
    assert (correction.suggestions[0].text, correction.applied) == ("Malaysia", False)


def test_repeated_word_has_kind_extra(checker):
    [extra] = checker.check("in the the end").corrections
    assert (extra.start, extra.original, extra.kind) == (6, " the", "extra")


GOLDEN = {
    "tlp": {"top": 0.876, "tell": 0.045},
    "the riks of a fall": {"risk": 0.764, "risks": 0.231},
    "what is that thier for": {"there": 0.995, "their": 0.004},
    "it can effect us": {"affect": 0.387},
    "a fine wrok of art": {"work": 0.995},
}


@pytest.mark.parametrize("text", GOLDEN)
def test_probabilities_match_golden_values(speller, text):
    [finding] = speller.check(text)
    probabilities = {item.text: item.probability for item in finding.suggestions[:2]}
    assert probabilities == pytest.approx(GOLDEN[text], abs=0.002)


def test_lines_are_checked_independently(speller):
    lines = ["teh civil", "watr", "it is better then that", "Recieve 很好"]
    separate_results = [finding.suggestions for line in lines for finding in speller.check(line)]
    assert [finding.suggestions for finding in speller.check("\n".join(lines))] == separate_results


FRAGMENTS = [
    "teh",
    "With",
    "out",
    "some",
    "thing",
    "the",
    "'s",
    "’",
    "-",
    " ",
    " ",
    "\n",
    "好",
    "İ",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join))
def test_findings_are_ordered_spans_of_words(speller, text):
    findings = speller.check(text)
    assert all(first.end <= second.start for first, second in pairwise(findings))
    for start, end, suggestions, *_ in findings:
        assert {text[start:end].lstrip(" ")[0], text[end - 1]} <= set(string.ascii_letters)
        assert 0 < sum(suggestion.probability for suggestion in suggestions) <= 1 + 1e-6


@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_edit_distance_matches_rapidfuzz(one, other):
    masks = build_letter_masks(to_letters(other))
    assert compute_edit_distance(to_letters(one), 0, len(one), masks, len(other)) == OSA.distance(
        one, other
    )


def test_random_letters_have_no_findings(speller):
    letters = "".join(random.Random(0).choices(string.ascii_lowercase, k=10_000))
    random_words = " ".join(letters[start : start + 5] for start in range(5_000))
    for text in (letters, random_words, "ab-" * 50_000, "ab'" * 50_000, "汉字，" * 30_000):
        assert speller.check(text) == []


def test_model_with_other_features_is_rejected(tmp_path):
    arrays = dict(open_model(BUNDLED_DIRECTORY / KIND, kind=KIND).arrays)
    arrays["features"] = np.roll(arrays["features"], 1)
    save_model(tmp_path / "other", kind=KIND, manifest={}, arrays=arrays, extra_files={})
    with pytest.raises(ModelError, match="other features"):
        EnglishSpeller(tmp_path / "other")


@pytest.mark.slow
def test_format_1_migration_keeps_vocabulary_and_bigrams(checker, tmp_path):
    """Release 0.1 built it, from "Oil the grommit weekly, and check the flange valve." """
    with tarfile.open(FIXTURES / "spelling-en-format-1.tar.xz") as tar:
        tar.extractall(tmp_path, filter="data")
    user_checker = SpellChecker(english=tmp_path / "ours-en")
    assert (
        user_checker.check("oil the grommit, oil the gromit").corrected
        == "oil the grommit, oil the grommit"
    )
    assert "grommit" not in checker.check("oil the gromit").corrected
    assert user_checker.check(FOREIGN_SENTENCES[0]).corrections == []
    # Its bigram decides between "value" and "valve".
    assert user_checker.check("check the flange valie").corrected == "check the flange valve"
    assert user_checker.check("the valie").corrections[0].suggestions[0].text == "value"
    assert user_checker.check("they cant go to the the mat").corrected == "they can't go to the mat"
