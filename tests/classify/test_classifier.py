"""The bundled classifiers, through the Python interface."""

from operator import mul

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsbayes import Classifier, Document
from newsbayes.classify.early_exit import EarlyExitPolicy, Predictions
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.tokens import START

STORY = "央行宣布降息，股市应声大涨。分析师认为，银行和券商板块将率先受益，NBA球员也来炒股。" * 5


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("中国女排3比1逆转巴西队，晋级世锦赛四强", "体育"),
        ("央行宣布降息，股市应声大涨", "财经"),
        ("新款SUV搭载2.0T发动机，百公里油耗7升", "汽车"),
        ("高血压患者冬季要按时服药，医生提醒少吃盐", "健康"),
        ("教育部公布今年高考报名人数", "教育"),
    ],
)
def test_label_and_sorted_probabilities(news, text, label):
    result = news.classify(text)
    probabilities = list(result.probabilities.values())
    assert (result.label, result.confidence) == (label, probabilities[0])
    assert len(probabilities) == 15
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1)


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("ＮＢＡ总决赛", "nba总决赛"),
        ("央行宣佈降息，股市應聲大漲", "央行宣布降息，股市应声大涨"),
        (STORY.replace("。", "。\r\n\u3000\u3000"), STORY),
        (" " * 300 + STORY + "\n\n", STORY),
        ("\u200b".join(STORY), STORY),
        (STORY.replace("，", "，&nbsp;").replace("银行", "银 行"), STORY),
        (f'<p class="lead">{STORY.replace("。", "。</p><p>")}</p>', STORY),
    ],
)
def test_result_ignores_script_width_spacing_and_markup(news, written, clean):
    assert news.classify(written) == news.classify(clean)


@pytest.mark.parametrize("text", ["", "   ", "🙂🙂", "……", "<p></p>", "\ud800", "the of and"])
def test_no_label_when_nothing_is_known(news, text):
    result = news.classify(text, explain=True)
    assert (result.label, result.confidence, result.evidence) == (None, None, [])
    assert sum(result.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize("text", ["你好", "今天", "谢谢", "测试", "hello"])
def test_uninformative_text_has_low_confidence(news, text):
    assert (news.classify(text).confidence or 0) < 0.5


def test_a_batch_equals_its_items_one_by_one(news):
    documents = [Document(STORY), Document(""), Document("夺冠", "女排"), Document("")] * 100
    for document, result in zip(documents, news.classify_many(documents), strict=True):
        alone = news.classify(document.text, title=document.title)
        assert result.label == alone.label
        assert result.probabilities == pytest.approx(alone.probabilities, abs=1e-6)


@pytest.mark.parametrize("piece", ["的", "a", "<a ", "<!--", "<script>", "&#", " ", "1."])
def test_repetition_up_to_the_limit(news, piece):
    result = news.classify(piece * (100_000 // len(piece)), explain=True)
    assert sum(result.probabilities.values()) == pytest.approx(1)


def test_evidence_is_the_deciding_words_as_written(news):
    text = "<p>今天 下午，中國女排在決賽中奪冠</p>"
    evidence = news.classify(text, title="世锦赛", explain=True).evidence
    by_term = {item.term: item for item in evidence}
    assert [text[start:end] for start, end in by_term["決賽"].spans] == ["決賽"]
    assert by_term["世锦赛"].spans == []
    weights = [item.weight for item in evidence]
    assert weights == sorted(weights, reverse=True)
    assert evidence[0].term in {"世锦赛", "中國女排"}


@pytest.mark.parametrize(
    ("model", "text", "expected"),
    [
        ("news", "市交通局回应公交票价调整传闻", {"社会": 0.958, "财经": 0.019}),
        ("news", "博物馆推出夜场，吸引大批游客", {"旅游": 0.894, "文化": 0.084}),
        ("topics", "电池企业赴欧洲建厂，股价应声上涨", {"股市": 0.976, "国际": 0.938}),
        ("spam", "会员日到店有礼，欢迎咨询", {"spam": 0.999, "ham": 0.001}),
        ("news-filter", "明天的会议改到下午", {"other": 0.826, "news": 0.174}),
    ],
)
def test_golden_answers(model, text, expected):
    probabilities = Classifier(model).classify(text).probabilities
    assert dict(list(probabilities.items())[:2]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "An earthquake killed 40 people in Turkey on Monday.",
        "The Lakers beat the Celtics in the NBA playoffs last night. " * 20,
        "日本銀行は金利を引き上げると発表した。",
        "我到家了，你吃饭没有",
        "明天一起去看电影吧",
        "龘靐齉爩鱻麤",
        "浣犲ソ涓栫晫锛屼粖澶╁ぉ姘斿緢濂",
    ],
)
@pytest.mark.parametrize("model", ["news", "topics"])
def test_no_label_for_what_is_not_chinese_news(model, text):
    result = Classifier(model).classify(text)
    assert (result.label, result.reason) == (None, "not_chinese_news")
    assert not result.labels


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("<NBA 湖人队在季后赛中击败凯尔特人>", "体育"),
        ("油价上调", "财经"),
        ("土耳其发生强震，已致上万人死亡", "社会"),
    ],
)
def test_short_and_foreign_headlines_go_by_their_subject(news, text, label):
    assert news.classify(text).label == label


def test_topics():
    result = Classifier("topics").classify("土耳其发生强震，已致上万人死亡")
    assert (sorted(result.labels), len(result.probabilities)) == (["国际", "自然灾害"], 51)


@pytest.mark.parametrize(
    "opening",
    [
        "首页 | 财经 | 股票 | 基金 | 汽车 | 房产 | 登录 | 注册 | " * 16,
        "首页，财经，股票，基金，汽车，房产，登录，注册，" * 25,
        "风险提示：本文不构成任何投资建议，股市有风险，入市需谨慎，据此操作风险自担。" * 6,
    ],
    ids=["menu", "menu with commas", "disclaimer"],
)
def test_leading_boilerplate_does_not_change_the_label(news, opening):
    body = (
        "昨晚的决赛中，主队在加时赛打进制胜一球，主教练赛后称赞了门将的表现，球迷彻夜庆祝夺冠。" * 8
    )
    assert news.classify(opening + body).label == "体育"


def test_early_exit_ignores_later_text_but_evidence_spans_cover_it(news):
    lead = "女排在世锦赛决赛中击败对手夺得冠军，主教练称赞队员的拦网和发球。" * 5
    short, long = (news.classify(lead + STORY * n + "女排", explain=True) for n in (1, 9))
    assert short.probabilities == long.probabilities
    assert len(next(item for item in long.evidence if item.term == "女排").spans) == 6


def test_evidence_keeps_words_with_capitals_whole(news):
    evidence = news.classify("A股三大指数上涨，a股成交额破万亿", explain=True).evidence
    assert next(item for item in evidence if item.term == "A股").spans == [(0, 2), (9, 11)]


@pytest.mark.parametrize(("suspect", "expected"), [((), 0), ((0,), 1)])
def test_suspect_class_needs_more_support_from_the_sample(news, suspect, expected):
    def predict_spans(spans):
        probabilities = np.where(spans[:, START, None] == 0, [0.8, 0.2], [0.1, 0.9])
        return Predictions(spans, probabilities, np.ones(len(spans), bool))

    policy = EarlyExitPolicy(
        stops=(90,), sure=0.6, suspect=suspect, support=0.05, suspect_support=0.2
    )
    tokens = news.model.terms.get_tokens(PreparedBatch([Document(STORY * 3)]))
    assert policy.predict_texts(tokens, predict_spans, False).probabilities.argmax() == expected


@pytest.fixture(scope="module")
def classifiers(news, tiny_model):
    corrected = Classifier(tiny_model)
    corrected.update(1, Document("小麦丰收"), ["农业"])
    return [news, Classifier("topics"), Classifier("spam"), corrected]


SENTENCES = ["女排夺冠，", "小麦丰收", "首页 | 财经 | ", "<p>显著", "名 x1", "我到家了", STORY, ""]
repeated_sentences = st.builds(mul, st.sampled_from(SENTENCES), st.integers(1, 12))
texts = st.lists(repeated_sentences, max_size=4).map("".join)


@given(st.lists(st.builds(Document, texts, st.none() | st.just("央行降息")), max_size=6))
def test_result_does_not_depend_on_the_batch_or_on_other_models(classifiers, documents):
    shared_batch = PreparedBatch(documents)
    for classifier in classifiers:
        alone = [classifier.classify(text, title=title, explain=True) for text, title in documents]
        assert classifier.classify_batch(shared_batch, explain=True) == alone


def test_news_topics_and_the_filter_share_their_features(classifiers):
    batch = PreparedBatch([Document("油价上调")])
    for classifier in classifiers[:2]:
        classifier.classify_batch(batch)
    assert len(batch.shared) == 1
