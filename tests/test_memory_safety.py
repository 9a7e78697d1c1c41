"""Property tests that run every engine's compiled code on unusual texts.

Numba does not check array indices by default. With `NUMBA_BOUNDSCHECK=1`, an out-of-bounds access
raises IndexError and fails these tests.
"""

import io
import os

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from newsbayes import Analyzer, Classifier, Document, KeywordExtractor, SpellChecker, draw_cloud
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.training.corpus import Example
from newsbayes.training.fitting.keyword_frequencies import save_frequencies
from newsbayes.training.trainer import train

from support.examples import EXAMPLES

pytestmark = pytest.mark.slow
requires_bounds_checking = pytest.mark.skipif(
    os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="requires NUMBA_BOUNDSCHECK=1"
)

FRAGMENTS = [
    *"的了号线一三两万年月人在与车宇李著乾",
    *" \n\t\0，。、：！…·-—.'’&+#$%@/<>《》“”（）",
    *"aAiz059éя서ア\u0301\u200b\u9fff\ua000\uffff𠮷🙂\U0010ffff\ud83d\udc00",
    *("央行宣布降息", "新能源汽车", "女排夺冠", "因该", "的的", "這裡穿著", "大涨 停牌", "记者"),
    *("小米14", "三号线", "歼-20", "哈利·波特", "特朗普", "3亿千瓦", "A股", "Vision Pro", "5G"),
    *("the ", "recieve", "featrue", "dont ", "I no it", "Zhang Wei's", "inter-\nnet", "alot"),
    *("<p>", "</p>", "<b>", "<!--", "&amp;", "&#0;", "`", "https://example.com/a", "a@b.cn"),
]
SENTENCE = "央行宣布降息，我们因该提高效率。I recieve the the featrue. "
EDGE_CASES = [
    *("", " ", "\n", "\0", "的", "车", "a", "1", "123", "。", "……！？", "<p></p>", "\u200b"),
    *("𠮷", "🙂🙂", "\U0010ffff", "\ud83d", "汽\udc00车", "《》", "号线", "·卢", "-20", "a b"),
    *("汽" * 3000, "a" * 3000, "1" * 3000, "a " * 1500, "𠮷" * 3000, SENTENCE * 500),
]
USER_WORDS = ["车", "a", "的的", "𠮷", "Vision", "号线", "14", "·", "a b", "新能源", "宇" * 64]

short_texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
texts = st.one_of(
    short_texts,
    st.text(st.characters(exclude_categories=()), max_size=20),
    st.tuples(short_texts, st.integers(2, 150)).map(lambda pair: pair[0] * pair[1]),
    st.lists(st.sampled_from(FRAGMENTS), min_size=30, max_size=200).map("".join),
)
documents = st.builds(Document, texts, st.none() | texts)
word_lists = st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=3).map("".join), max_size=3)


def add_edge_cases(**arguments):
    """Return a decorator that adds each of EDGE_CASES as a text and as a title."""

    def decorate_test(test):
        for text in EDGE_CASES:
            test = example(document=Document(text), **arguments)(test)
            test = example(document=Document("", text), **arguments)(test)
        return test

    return decorate_test


def assert_valid_classification(result):
    assert all(0 <= probability <= 1 for probability in result.probabilities.values())
    assert (result.label in result.probabilities) == (result.reason is None)


def assert_valid_corrections(text, result):
    for correction in result.corrections:
        assert 0 <= correction.start <= correction.end <= len(text)
        assert text[correction.start : correction.end] == correction.original
    if not any(correction.applied for correction in result.corrections):
        assert result.corrected == text


@pytest.fixture(scope="module", params=["news", "topics", "spam"])
def classifier(request):
    """A private instance, because a test adds corrections to it."""
    return Classifier(request.param)


@pytest.fixture(scope="module", params=[[], USER_WORDS], ids=["default", "user_words"])
def extractor(request):
    return KeywordExtractor(user_words=request.param)


@pytest.fixture(
    scope="module",
    params=[{}, {"user_words": USER_WORDS, "rules": {"三号线": "3号线"}}],
    ids=["default", "user_words"],
)
def checker(request):
    return SpellChecker(**request.param)


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer(spellcheck=True, explain=True)


def read_element(array, index):
    return array[index]


@requires_bounds_checking
@pytest.mark.parametrize("compile_function", [jit, jit_in_place])
def test_out_of_bounds_read_raises_index_error(compile_function):
    compiled = compile_function(read_element)
    array = np.arange(8)[:3]  # a view, so that an unchecked read stays inside the allocation
    assert compiled(array, 2) == 2
    with pytest.raises(IndexError):
        compiled(array, 3)


@jit_in_place
def read_in_callee(array, index):
    return array[index]


@jit
def read_through_caller(array, index):
    return read_in_callee(array, index)


@requires_bounds_checking
def test_index_error_propagates_through_compiled_caller():
    array = np.arange(8)[:3]
    assert read_through_caller(array, 2) == 2
    with pytest.raises(IndexError):
        read_through_caller(array, 3)


@add_edge_cases()
@given(document=documents)
def test_classification_with_evidence(classifier, document):
    result = classifier.classify(document.text, title=document.title, explain=True)
    assert_valid_classification(result)


@add_edge_cases(suffix="女排夺冠")
@given(document=documents, suffix=short_texts)
def test_classification_with_correction(classifier, document, suffix):
    queries = [document, Document(document.text + suffix), Document(suffix)]
    expected = classifier.classify_many(queries)
    classifier.update(1, Document(document.text + "小麦", document.title), ["新类别"])
    try:
        for result in classifier.classify_many(queries, explain=True):
            assert_valid_classification(result)
    finally:
        classifier.forget(1)
    assert classifier.classify_many(queries) == expected


@pytest.mark.parametrize("method", ["phrases", "tfidf"])
@add_edge_cases(stop_words=[], top_k=10)
@given(document=documents, stop_words=word_lists, top_k=st.sampled_from([1, 10, 1000]))
def test_keyword_extraction(extractor, method, document, stop_words, top_k):
    (keywords,) = extractor.extract_many(
        [document], method=method, stop_words=stop_words, top_k=top_k
    )
    assert len(keywords) <= top_k
    assert all(keyword.word and keyword.count > 0 and keyword.score >= 0 for keyword in keywords)


@settings(max_examples=3)
@given(corpus=st.lists(documents, max_size=4))
def test_word_cloud(extractor, corpus):
    weights = extractor.weigh_corpus([*corpus, *EDGE_CASES]) | {"股市": 10_000}
    assert Image.open(io.BytesIO(draw_cloud(weights, width=100, height=100))).size == (100, 100)


@add_edge_cases(ignore=[], threshold=0.5)
@given(document=documents, ignore=word_lists, threshold=st.sampled_from([0, 0.5, 1]))
def test_spell_checking(checker, document, ignore, threshold):
    result = checker.check(*document, ignore=ignore, threshold=threshold)
    assert_valid_corrections(document.text, result)
    if document.title is not None:
        assert_valid_corrections(document.title, result.title)


@given(text=st.text("aeinstAZ '-.\n", max_size=60) | st.text("abz", min_size=20, max_size=80))
def test_english_spell_checking(checker, text):
    assert_valid_corrections(text, checker.check(text))


@add_edge_cases()
@given(document=documents)
def test_analysis(analyzer, document):
    (analysis,) = analyzer.analyze_many([document])
    if analysis.error:  # only a text that is not valid Unicode may be refused
        assert any("\ud800" <= character <= "\udfff" for character in document.joined)
        return
    for result in analysis.classes.values():
        assert_valid_classification(result)
    assert_valid_corrections(document.text, analysis.spelling)


@settings(max_examples=2)
@given(corpus=st.lists(texts, min_size=5, max_size=20))
def test_training(tmp_path_factory, corpus):
    directory, corpus = tmp_path_factory.mktemp("trained"), corpus + EDGE_CASES
    examples = [Example(text, ("体育", "财经")[index % 2]) for index, text in enumerate(corpus)]
    train([*EXAMPLES, *examples]).save(directory / "classifier")
    for result in Classifier(directory / "classifier").classify_many(corpus, explain=True):
        assert_valid_classification(result)
    assert save_frequencies(map(Document, corpus), directory / "keywords") == len(corpus)
    assert any(KeywordExtractor(directory / "keywords").extract_many(corpus))
