"""What a correction carries over to other texts, and what it must not."""

import random
from itertools import product

import pytest

from newsbayes import Classifier, Document, InputError
from newsbayes.classify.corrections.store import CorrectionMatch

pytestmark = pytest.mark.slow

WHEAT = "今年小麦喜获丰收"
BOILERPLATE = [
    "本文来源于网络，仅代表作者个人观点，与本站无关，请读者自行核实。{}",
    "{}。欢迎下载晚报客户端，每天为您推送身边的新鲜事，转发请注明出处。",
    "网站地图 关于我们 联系方式 广告服务 友情链接 诚聘英才 {}",
]
FARMING = [
    "夏粮收割进入高峰，联合收割机下田作业",
    "早稻插秧正当时，农户忙着育苗施肥",
    "玉米地里发现虫害，农技员指导喷药",
    "村民种植大棚蔬菜，亩产超过万斤",
    "合作社推广水稻良种，秋粮长势喜人",
    "果农抢收苹果，果园里一片繁忙",
    "春耕备耕开始，化肥种子送到田间",
    "大豆播种完成，农田灌溉有保障",
]
OTHER_NEWS = ["国足昨晚在世预赛中迎战日本队", "央行宣布下调存款准备金率", "新款手机明天正式发售"]


@pytest.fixture
def news():
    return Classifier("news")


def add_corrections(classifier, texts, label):
    for key, text in enumerate(texts):
        classifier.update(key, Document(text), [label])


def predict_labels(classifier, texts):
    return [result.label for result in classifier.classify_many(texts)]


@pytest.mark.parametrize(("template", "corrected"), list(product(BOILERPLATE, [[WHEAT], FARMING])))
def test_shared_boilerplate_carries_no_correction(news, template, corrected):
    texts = [*map(template.format, OTHER_NEWS)]
    expected = predict_labels(news, texts)
    add_corrections(news, map(template.format, corrected), "农业")
    assert predict_labels(news, texts) == expected


def test_similar_news_in_the_same_boilerplate_follows(news):
    add_corrections(news, [BOILERPLATE[0].format(WHEAT)], "农业")
    assert news.classify(BOILERPLATE[0].format("今年夏粮小麦喜获大丰收")).label == "农业"


@pytest.mark.parametrize(
    ("template", "corrected", "opposite", "equivalent"),
    [
        ("：预计上半年净利润同比{}95%", "下降", "增长", "下滑"),
        ("的收购方案{}股东大会通过", "未获", "获", "未获得"),
        ("{}了供应商的全部货款", "拖欠", "结清", "拖欠"),  # which the lexicon lacks
        ("上半年营收增长，净利润{}", "减少", "增加", "下降"),
    ],
)
def test_opposite_meaning_carries_no_correction(news, template, corrected, opposite, equivalent):
    texts = ["云帆电子" + template.format(word) for word in (opposite, equivalent)]
    expected = news.classify(texts[0])
    add_corrections(news, ["星澜科技" + template.format(corrected)], "财务风险")
    actual, follower = news.classify_many(texts)
    assert (actual.label, actual.confidence) == (expected.label, expected.confidence)
    assert follower.label == "财务风险"


def test_common_subject_does_not_carry_to_the_opposite_direction(news):
    texts = [
        "上半年净利润同比下降四成",
        "一季度营业收入环比下滑",
        "毛利率连续三个季度走低",
        "业绩快报显示盈利大幅减少",
        "财报：扣非净利缩水过半",
        "主营业务收入明显萎缩",
    ]
    add_corrections(news, texts, "财务风险")
    texts = [f"年报披露：业绩和营收较去年大幅{verb}" for verb in ("下降", "增长")]
    assert predict_labels(news, texts) == ["财务风险", "财经"]


def test_result_names_the_deciding_correction_and_has_no_evidence(news):
    add_corrections(news, FARMING, "农业")
    texts = [FARMING[1], FARMING[2] + "了", "油菜开镰，农民抢收庄稼", OTHER_NEWS[0]]
    results = news.classify_many(texts, explain=True)
    assert [result.correction for result in results] == [
        CorrectionMatch("same_text", 1),
        CorrectionMatch("similar_text", 2),
        CorrectionMatch("subject", None),
        None,
    ]
    news.update(99, Document(OTHER_NEWS[1]), ["时政"])
    assert news.classify(OTHER_NEWS[1], explain=True).evidence == []
    assert results[-1].evidence


def test_correction_that_agrees_with_the_model_decides_no_other_text(news):
    add_corrections(news, OTHER_NEWS[:1], "体育")
    result = news.classify(OTHER_NEWS[0] + "了", explain=True)
    assert result.correction is None
    assert result.evidence


@pytest.mark.parametrize("model", ["news", "topics", "spam"])
def test_answers_depend_on_neither_the_history_nor_the_batch(model):
    rng, edited, fresh = random.Random(0), Classifier(model), Classifier(model)
    plain = [*FARMING, *OTHER_NEWS]
    texts = [template.format(text) for template in ["{}", *BOILERPLATE] for text in plain]
    queries, corrections = [*texts, *(text + "了吗" for text in texts)], {}
    original = edited.classify_many(queries)
    for _ in range(300):
        key, label = rng.randrange(60), rng.choice(["农业", "三农", "农业", edited.classes[0]])
        if rng.random() < 0.4:
            corrections.pop(key, None)
            edited.forget(key)
        else:
            corrections[key] = Document(rng.choice(texts)), [label]
            edited.update(key, *corrections[key])
    for key in sorted(corrections):
        fresh.update(key, *corrections[key])
    assert edited.classify_many(queries) == [*map(fresh.classify, queries)] != original
    for key in corrections:
        edited.forget(key)
    assert edited.classify_many(queries) == original


def test_correction_to_no_label_gives_a_null_label():
    topics, text = Classifier("topics"), OTHER_NEWS[0]
    topics.update(1, Document(text), [])
    for result in topics.classify_many([text, text + "了"]):
        assert (result.label, result.confidence, result.labels) == (None, None, [])
        assert (result.reason, result.correction.id) == ("corrected_to_no_label", 1)


@pytest.mark.parametrize("text", ['<img src="a.png">', " \n", "&nbsp;<br>"])
def test_text_without_content_is_refused(news, text):
    with pytest.raises(InputError, match="blank"):
        news.update(1, Document(text), ["体育"])
    assert news.classify("").label is None


def test_multi_label_corrections_sum_to_one_in_a_single_label_model(news):
    news.update(1, Document(WHEAT), ["农业", "财经"])
    with pytest.raises(InputError, match="single-label"):
        news.update(2, Document(OTHER_NEWS[0]), [])
    results = news.classify_many([WHEAT, WHEAT + "了", OTHER_NEWS[0]])
    assert [sum(result.probabilities.values()) for result in results] == pytest.approx([1] * 3)
    assert results[0].probabilities["农业"] == results[0].probabilities["财经"] == 0.5


def test_each_of_many_corrections_is_still_found(news):
    rng = random.Random(0)
    texts = ["".join(chr(rng.randrange(0x4E00, 0x5A00)) for _ in range(20)) for _ in range(1000)]
    add_corrections(news, texts, "乱码")
    results = news.classify_many([text + "了" for text in texts])
    assert [result.correction.id for result in results] == [*range(1000)]


def test_many_corrections_with_the_same_wording_still_generalize(news):
    names = map("".join, product("东西南北中华远大宏光", repeat=2))
    add_corrections(
        news, [f"{name}科技：预计上半年净利润同比下降95%" for name in names], "财务风险"
    )
    texts = [f"云帆电子：预计上半年净利润同比{verb}80%" for verb in ("下降", "增长")]
    assert predict_labels(news, texts) == ["财务风险", "财经"]
