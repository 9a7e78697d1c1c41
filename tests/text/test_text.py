import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsbayes import InputError
from newsbayes.numeric.hash_table import HashTable
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.document import Document
from newsbayes.text.hashing import hash_words
from newsbayes.text.normalization import align_text, align_texts, normalize_text
from newsbayes.text.segmentation import get_segmenter
from newsbayes.text.tokens import find_clause_end


def tokenize_texts(texts):
    return PreparedBatch([*map(Document, texts)]).get_tokens(get_segmenter())


PIECES = [
    *"央行宣佈著名乾Ａa1 \n\u200b\ud800é🙂<>&",
    "<p>",
    "</b>",
    "&nbsp;",
    "&#20013;",
    "<!--",
    "&x",
]
texts_with_markup = st.lists(st.sampled_from(PIECES)).map("".join) | st.text()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("ＮＢＡ２０２６", "nba2026"),
        ("臺灣的裡面", "台湾的里面"),
        ("看著著名的乾隆喝乾了", "看着著名的乾隆喝干了"),
        ("央\u200b行\ufeff\xad", "央行"),
        ("Cafe\u0301 CAFÉ", "cafe cafe"),
        ("<b>央</b>行<br/>A&amp;B&nbsp好", "央行\na&b 好"),
        ("<script>let a = '<p>'</script>正文<!-- 注 -->", "\n正文\n"),
        ("<NBA 湖人夺冠><img alt=北京 天安门>", "<nba 湖人夺冠>\n"),
        ("3<5, <红楼梦> R&D", "3<5, <红楼梦> r&d"),
    ],
)
def test_normalize_text(source, expected):
    assert normalize_text(source) == expected


@given(texts_with_markup)
def test_aligning_gives_the_same_text_and_ordered_offsets(text):
    aligned = align_text(text)
    assert aligned.text == normalize_text(text)
    assert len(aligned.starts) == len(aligned.text)
    assert (np.diff(aligned.starts) > 0).all()
    assert ((aligned.starts < aligned.ends) & (aligned.ends <= len(text))).all()


def test_offsets_point_to_the_source():
    aligned = align_text("<p>🎉 <b>宣</b>\u200b佈&#65;</p>")
    start = aligned.text.index("宣布a")
    assert aligned.to_source_span(start, start + 3) == (8, 20)
    assert aligned.get_source_text(start, start + 3) == "宣佈A"


@pytest.mark.slow
def test_rjieba_segments_like_jieba():
    with warnings.catch_warnings(action="ignore"):  # jieba's last release predates Python 3.9
        import jieba

        text = (
            "国务院常务会议研究部署促进消费的措施，新能源汽车销量连续三个月增长，中国女排晋级决赛。"
        )
        assert get_segmenter().cut(text) == jieba.lcut(text)


def test_user_words_are_single_tokens_or_rejected():
    assert get_segmenter(("云原生数据库",)).cut("发布云原生数据库") == ["发布", "云原生数据库"]
    with pytest.raises(InputError, match="哈利·波特"):
        get_segmenter(("哈利·波特",))


@given(st.sets(st.text(min_size=1).map(lambda word: word.replace("\0", "x"))))
def test_hash_table_finds_its_keys_and_no_others(words):
    keys = hash_words(sorted(words))
    table = HashTable.build(keys[::2], np.arange(len(keys), dtype=np.uint32)[::2])
    assert table.get(keys, default=999).tolist() == [999 if n % 2 else n for n in range(len(keys))]


@given(
    st.lists(st.sampled_from(["大涨", "停牌", "银行", "a股", "，", "。", " ", "\n", "new", "3.5"]))
)
def test_tokens_do_not_depend_on_segmentation_order(pieces):
    whole, piecewise = (tokenize_texts(["".join(pieces)]) for _ in "ab")
    size = len(whole.codes)
    whole.segment(whole.find_leads())
    for start, end in ((size // 2, 2 * size // 3), (0, size // 4), (0, size)):
        piecewise.segment(np.array([[0, start, find_clause_end(whole.codes, max(end, 1), size)]]))
    assert piecewise.is_edge.tolist() == whole.is_edge.tolist()


def test_no_word_forms_across_a_space_that_was_dropped():
    is_edge = tokenize_texts(["股价涨 停牌一天"]).mark_edges_with_spaces()
    assert is_edge.nonzero()[0].tolist() == [0, 2, 3, 4, 6, 8]


@given(st.lists(texts_with_markup | st.text("显著名涨停 \nab，", max_size=6), max_size=5))
def test_alignment_and_tokens_do_not_depend_on_the_batch(texts):
    batch, is_edge = align_texts(texts), tokenize_texts(texts).mark_edges_with_spaces()
    for index, text in enumerate(texts):
        in_batch, alone = batch[index], align_text(text)
        assert (in_batch.text, *in_batch.starts, *in_batch.ends) == (
            alone.text,
            *alone.starts,
            *alone.ends,
        )
        start, end = batch.offsets[index : index + 2]
        assert [*is_edge[start : end + 1]] == [*tokenize_texts([text]).mark_edges_with_spaces()]
