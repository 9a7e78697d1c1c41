"""`SpellChecker`, through its public methods."""

import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsbayes import Document, InputError, SpellChecker
from newsbayes.text.batch import BATCH_CHARACTERS, PreparedBatch

from support.processes import run_command

MISSPELLED, CORRECTED = "我们因该提高工作效率。", "我们应该提高工作效率。"


@pytest.fixture(scope="module")
def checker():
    return SpellChecker()


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        (MISSPELLED, CORRECTED),
        ("大家要再接再励。", "大家要再接再厉。"),
        ("我們因該提高工作效率。", "我們應該提高工作效率。"),
        ("<p>我们<b>因</b>该提高工作效率。</p>", "<p>我们<b>应</b>该提高工作效率。</p>"),
        *(
            (template.format(MISSPELLED), template.format(CORRECTED))
            for template in (
                "<Code Geass> 是动画。{}",
                "<!-- {}",
                "```\n{}",
                "<script>{}",
                "[{}](a.html)",
                "&lt;p&gt;{}&lt;/p&gt;",
            )
        ),
        ("有关负责人示[表](a)，问题已经解决。", "有关负责人[表示](a)，问题已经解决。"),
        ("🎉 这个 featrue 很好", "🎉 这个 feature 很好"),
        ("I\xa0saw\xa0the\xa0the\xa0cat", "I\xa0saw\xa0the\xa0cat"),
        ("tha cat sat on teh mat\r\n" + MISSPELLED, "the cat sat on the mat\r\n" + CORRECTED),
    ],
)
def test_errors_are_corrected(checker, original, expected):
    assert checker.check(original).corrected == expected


@pytest.mark.parametrize(
    "text",
    [
        "We did not recieve [sic] it.",
        "We did not <b>recieve</b> (<i>sic</i>) it.",
        "He wrote “we did not recieve it” [sic].",
        "It was in the the [sic] box.",
        "我们因该（原文如此）提高工作效率。",
        "他写道：“我们因该提高工作效率，减少浪费。”【原文如此】",
        '<p lang="de">We did not recieve it.</p>',
        "这是我们的[的](a.html)目标。",
    ],
)
def test_protected_text_gets_only_a_query(checker, text):
    assert [correction.applied for correction in checker.check(text).corrections] == [False]


def test_sic_protects_only_the_text_before_it(checker):
    template = "The {} did not recieve [sic] it. 他来了（原文如此），我们{}提高工作效率。"
    checked = checker.check(template.format("goverment", "因该"))
    assert checked.corrected == template.format("government", "应该")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "董事长周铭、监事柯岚和沈亦舟出席了会议。",
        "比亚迪发布 DiLink 系统，支持 iOS",
        "订单 ab3921-x 见 https://example.com/teh 或 tomm@example.com",
        "央行今天宣佈調降利率，臺北股市應聲大漲，分析師認為後市仍然看好。",
        f"Run `recieve teh` or <code>{MISSPELLED}</code> &nbsp;<span clas='teh'>",
        "[链接](<a)b featrue>) ![](a/recieve) :thumbsup:",
        "Prices at the caf&eacute; rose.",
        "---\nslug: we recieve it\n---\nHello.",
        "a" * 10_000,
    ],
    ids=lambda text: text[:20],
)
def test_correct_and_protected_text_is_unchanged(checker, text):
    assert checker.check(text).corrected == text


def test_ignored_words_and_user_words_are_unchanged(checker):
    text = MISSPELLED + "这个 Featrue 很好"
    assert checker.check(text, ignore=["因该", "featrue"]).corrections == []
    assert checker.check("", ignore=["a"]).corrected == ""
    assert SpellChecker(user_words=["因該", "FEATRUE"]).check(text).corrections == []


def test_below_the_threshold_a_suggestion_is_only_listed(checker):
    result = checker.check(MISSPELLED, threshold=1)
    [correction] = result.corrections
    assert (result.corrected, correction.applied) == (MISSPELLED, False)
    assert correction.suggestions[0].text == "应"
    with pytest.raises(InputError, match="0 to 1"):
        checker.check(MISSPELLED, threshold=50)


PIECES = [
    MISSPELLED,
    "因该",
    "因該",
    "新闻发会",
    "我们的的目标",
    "负责人示",
    "表",
    "teh ",
    "recieve",
    "in to",
    "🎉",
    "\u200b",
    "&amp;",
    "<b>",
    "<",
    "`",
    "\n",
    " ",
    "İ",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


@given(texts, st.floats(0, 1))
def test_corrections_reconstruct_the_corrected_text(checker, text, threshold):
    result = checker.check(text, threshold=threshold)
    # A correction that is not applied even at threshold 0 is protected, as in 因该A.
    may_apply = [correction.applied for correction in checker.check(text, threshold=0).corrections]
    rebuilt, offset = "", 0
    for correction, is_applicable in zip(result.corrections, may_apply, strict=True):
        probabilities = [suggestion.probability for suggestion in correction.suggestions]
        assert offset <= correction.start <= correction.end
        assert (
            text[correction.start : correction.end]
            == correction.original
            != correction.suggestions[0].text
        )
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0 < sum(probabilities) <= 1 + 1e-6
        assert correction.applied == (is_applicable and probabilities[0] > threshold)
        rebuilt += text[offset : correction.start]
        rebuilt += correction.suggestions[0].text if correction.applied else correction.original
        offset = correction.end
    assert result.corrected == rebuilt + text[offset:]


# Long enough that the blocks of the Chinese search start at other characters in each batch.
passages = st.lists(
    texts | st.sampled_from([MISSPELLED * 3, "有关负责人示表，新闻发会", "他激动的", "Recieve it"]),
    max_size=8,
).map("".join)
documents = st.lists(st.builds(Document, passages, st.none() | texts.filter(bool)), max_size=6)


@pytest.mark.slow
@given(documents, st.sampled_from([(), ("因该",)]))
def test_result_is_the_same_alone_and_in_any_batch(checker, batch, ignore):
    expected = [checker.check(*document, ignore=ignore) for document in batch]
    assert checker.check_many(batch, ignore=ignore) == expected
    assert checker.check_batch(PreparedBatch(batch[::-1]), ignore=ignore) == expected[::-1]


@pytest.mark.parametrize("fragments", [("新闻发", "会"), ("负责人示", "表"), ("我们的", "的目标")])
def test_context_does_not_cross_texts(checker, fragments):
    assert checker.check("".join(fragments)).corrections
    assert checker.check_many(fragments) == [checker.check(text) for text in fragments]


def test_results_keep_their_order_across_batches(checker):
    inputs = ["好" * BATCH_CHARACTERS, MISSPELLED, "Recieve it", f"<p>{MISSPELLED}</p>", ""] * 2
    assert checker.check_many(inputs) == [checker.check(text) for text in inputs]


def test_check_batch_leaves_the_shared_alignment_unchanged(checker):
    batch = PreparedBatch([Document(MISSPELLED), Document(f"`{MISSPELLED}`", MISSPELLED)])
    codes = batch.get_alignment().codes.tolist()
    plain, code = checker.check_batch(batch)
    assert (plain.corrected, code.corrections, code.title.corrected) == (CORRECTED, [], CORRECTED)
    assert batch.get_alignment().codes.tolist() == codes


def test_a_long_text_is_corrected_throughout(checker):
    assert checker.check(MISSPELLED * 1000).corrected == CORRECTED * 1000


@pytest.mark.slow
def test_http_and_command_line_match_the_library(client, checker):
    expected = asdict(checker.check(MISSPELLED))
    del expected["title"]
    assert client.post("/spellcheck", json={"text": MISSPELLED}).json() == expected
    assert json.loads(run_command("spellcheck", MISSPELLED).stdout) == expected
    reply = client.post(
        "/spellcheck/batch", json={"items": [{"text": ""}, {"text": MISSPELLED}] * 50}
    )
    assert [result["corrected"] for result in reply.json()["results"]] == ["", CORRECTED] * 50


@pytest.mark.slow
def test_length_limit_applies_to_the_whole_request(client):
    reply = client.post("/spellcheck/batch", json={"items": [{"text": "好" * 60_000}] * 2})
    assert (reply.status_code, "100,000" in reply.text) == (413, True)


def test_the_title_is_checked_with_offsets_of_its_own(checker):
    result = checker.check("今天天气很好。" + MISSPELLED, title=MISSPELLED)
    assert (result.title.corrected, result.corrected) == (CORRECTED, "今天天气很好。" + CORRECTED)
    assert [(correction.start, correction.kind) for correction in result.title.corrections] == [
        (2, "wrong")
    ]
    assert [correction.start for correction in result.corrections] == [9]
    assert checker.check(MISSPELLED).title is None
    assert checker.check(MISSPELLED, title="<!--").corrected == CORRECTED
