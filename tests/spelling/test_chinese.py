"""The bundled Chinese model's corrections and protected spans, and loading model directories."""

import shutil
from itertools import product

import numpy as np
import pytest

from newsbayes import ModelError, SpellChecker
from newsbayes.spelling.chinese import model, search
from newsbayes.spelling.chinese.padded_text import TextScorer
from newsbayes.spelling.chinese.protected_spans import is_protected_edit
from newsbayes.storage.model_directory import open_model
from newsbayes.storage.model_writer import save_model

from support.paths import FIXTURES

FORMAT_1 = FIXTURES / "spelling-zh-format-1"
ARTICLE = (
    "市政府今天召开新闻发布会，介绍今年上半年的经济运行情况。据统计，全市地区生产总值同比增长百分之五，"
    "居民收入稳步提高，就业形势总体稳定。有关负责人表示，下一步将继续优化营商环境，加大对中小企业的支持"
    "力度，推动重点项目早日建成投产。在民生领域，今年计划新建一批学校和医院，改造老旧小区，完善养老服务"
    "体系。专家认为，随着各项政策逐步落地，消费市场有望进一步回暖，全年目标可以如期实现。"
)


@pytest.fixture(scope="module")
def checker():
    return SpellChecker()


@pytest.mark.parametrize(
    ("original", "expected", "kind"),
    [
        ("负责人示表", "负责人表示", "order"),
        ("会议讨论了经济发展的题问。", "会议讨论了经济发展的问题。", "order"),
        ("新闻发会", "新闻发布会", "missing"),
        ("他正在学习人工能和机器学习。", "他正在学习人工智能和机器学习。", "missing"),
        ("我们的的目标", "我们的目标", "extra"),
        ("政府已经已经采取了措施。", "政府已经采取了措施。", "extra"),
        ("球队在接在厉", "球队再接再厉", "wrong"),
        ("孩子们高兴的跑出了教室", "孩子们高兴地跑出了教室", "wrong"),
        ("他激动的说不出话", "他激动得说不出话", "wrong"),
        (
            "政府今天舉行新聞發會，說明最新進展。",
            "政府今天舉行新聞發佈會，說明最新進展。",
            "missing",
        ),
        ("這是我們的的目標。", "這是我們的目標。", "extra"),
        ("有關負責人<b>示</b>表，問題已經解決。", "有關負責人<b>表示</b>，問題已經解決。", "order"),
    ],
)
def test_each_error_type_is_corrected(checker, original, expected, kind):
    result = checker.check(original)
    [correction] = [candidate for candidate in result.corrections if candidate.applied]
    assert (result.corrected, correction.kind) == (expected, kind)
    assert (correction.start == correction.end) == (kind == "missing")


@pytest.mark.parametrize(
    "text",
    [
        "据泰媒报道，曼谷昨天发生火灾。",
        "甲骨文考释",
        "患者李宗圣、王力红到院就诊",
        "主编丨王兴栋",
        "https://zh.wikipedia.org/wiki/李宗圣",
        "哈哈哈，大家高高兴兴地回家了，一个一个都很开心。",
        "市政府今天召开新闻发\n布会。",
    ],
)
def test_correct_text_is_unchanged(checker, text):
    assert checker.check(text).corrected == text


@pytest.mark.parametrize(
    "text",
    [
        "演员周星弛出席了活动。",
        "股神巴菲持发表了致股东的信。",
        "俄罗期总统访问中国。",
        "他出生在安微省合肥市。",
        "他写了一本《我们因该怎样生活》。",
        "名额有限，欢迎来电咨询，回复TD退订。",
        "上海市民占先生告诉记者。",
        "修订草案今天提请三审",
        "要一个企业一个企业地帮助搞好落实。",
        "项目总投资超过一百五十忆元。",
        "详见 https://example.com/2024/我们因该提高效率",
    ],
)
def test_edit_of_protected_span_is_only_suggested(checker, text):
    result = checker.check(text, threshold=0)
    assert result.corrections
    assert result.corrected == text


@pytest.mark.parametrize(
    "text",
    [
        "也国防部表示，袭击已经停止。",
        "也國防部表示，襲擊已經停止。",
        "墨国防部说，这架军用飞机已经返回基地。",
        "据委媒报道，该型号坦克已经交付。",
        "各方应当通过谈判和平解决也乌冲突。",
        "荷外交部副部长当天表示，双方将继续对话。",
        "双方表示，中中互为彼此最大邻国。",
        "据报道，日防卫厅认为这一计划可行。",
        "乌克蓝总统发表了电视讲话。",
        "烏克藍總統發表了電視講話。",
    ],
)
def test_edit_of_a_country_is_only_suggested(checker, text):
    result = checker.check(text, threshold=0)
    assert result.corrections
    assert result.corrected == text


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ("这项工作以经完成了。", "这项工作已经完成了。"),
        ("美国总统在会上示表，将继续对话。", "美国总统在会上表示，将继续对话。"),
        ("你还记得我马？", "你还记得我吗？"),
    ],
)
def test_typo_that_resembles_or_adjoins_a_country_is_corrected(checker, original, expected):
    assert checker.check(original).corrected == expected


@pytest.fixture(scope="module")
def lexicon(checker):
    return model.ChineseModel.from_arrays(checker.saved[0].arrays).lexicon


@pytest.mark.parametrize(
    "template",
    ["{}国防部表示", "据{}媒报道", "中{}两国", "对{}出口下降", "{}称将报复", "遭{}导弹袭击"],
)
def test_abbreviation_is_never_swapped_or_removed(lexicon, template):
    start = template.index("{")
    for original, replacement in product("也以俄约委乌黎刚", ["美", "已", "袭", ""]):
        text = template.format(original)
        assert is_protected_edit(lexicon, text, start, start + 1, replacement), (text, replacement)


@pytest.mark.parametrize("name", ["也门", "乍得", "布基纳法索", "史瓦帝尼", "千里达及托巴哥"])
def test_full_country_name_is_never_created_or_removed(lexicon, name):
    text = f"他们谈到{name}的情况。"
    for start in range(4, 4 + len(name)):
        misspelled = f"{text[:start]}们{text[start + 1 :]}"
        assert is_protected_edit(lexicon, text, start, start + 1, "们")
        assert is_protected_edit(lexicon, text, start, start + 1, "")
        assert is_protected_edit(lexicon, misspelled, start, start + 1, text[start])


def get_error_probability(checker, text, word):
    start = text.index(word)
    corrections = [
        correction
        for correction in checker.check(text).corrections
        if 0 <= correction.start - start < len(word)
    ]
    return max((correction.suggestions[0].probability for correction in corrections), default=0)


def test_clean_article_lowers_error_probability(checker):
    sentence = "这些数据反应了市场的变化。"
    assert (
        get_error_probability(checker, sentence, "反应")
        > 0.5
        > get_error_probability(checker, ARTICLE + sentence, "反应")
    )


def test_recurring_spelling_lowers_error_probability(checker):
    once = ARTICLE + "新推出的智惠平台已经上线。"
    often = once + "不少市民通过智惠平台办事。有了智惠平台，企业也少跑腿。智惠平台还将扩容。"
    assert (
        get_error_probability(checker, often, "智惠")
        < get_error_probability(checker, once, "智惠") / 2
    )


def test_obvious_error_is_corrected_in_clean_article(checker):
    assert checker.check(ARTICLE.replace("继续", "继序")).corrected == ARTICLE


@pytest.mark.parametrize("unit", ["的", "的地", "发展", "我们的"])
def test_repetitive_text_yields_few_candidates(unit):
    tables = model.ChineseModel.from_arrays(open_model("spelling-zh", kind="spelling-zh").arrays)
    text = TextScorer(tables.language).score_text(unit * 20_000).text
    edits = search.EditSearch(tables).find_edits(text)
    assert len(edits) < 100


def test_probabilities_match_golden_values(checker):
    """The probabilities change if a feature is computed differently than in training."""
    golden = {
        "这些数据反应了市场的变化。": ("映", 0.818),
        "他带着墨镜走进会场。": ("戴", 0.636),
        "大家在会上热烈的讨论。": ("地", 0.373),
        "我们要保护生环境。": ("态", 0.834),
        "这个问题值得我们们思考。": ("", 0.972),
        "公司将于下月布发新品。": ("发布", 0.901),
        "球队在接在厉": ("再接再厉", 0.988),
    }
    for text, (suggestion, probability) in golden.items():
        best = checker.check(text).corrections[0].suggestions[0]
        assert (best.text, best.probability) == (suggestion, pytest.approx(probability, abs=2e-3))


@pytest.mark.parametrize("ranker", ["local", "in_text"])
def test_a_ranker_with_two_features_swapped_is_refused(tmp_path, ranker):
    arrays = open_model("spelling-zh", kind="spelling-zh").arrays
    names = arrays[f"{ranker}_features"]
    arrays[f"{ranker}_features"] = np.concatenate([names[1::-1], names[2:]])
    save_model(tmp_path / "zh", kind="spelling-zh", manifest={}, arrays=arrays, extra_files={})
    with pytest.raises(ModelError, match="their order"):
        SpellChecker(chinese=tmp_path / "zh")


def test_format_1_model_keeps_its_learned_vocabulary(tmp_path, checker):
    """Version 0.1 built the fixture from sentences about 澜晶镀膜, a fictional product."""
    directory = shutil.copytree(FORMAT_1, tmp_path / "ours-zh")
    migrated, expected = SpellChecker(chinese=directory), "工厂今年采购了澜晶镀膜，质量稳定。"
    assert migrated.check(expected).corrections == []
    for original in (expected.replace("镀", "度"), expected.replace("澜晶", "晶澜")):
        assert migrated.check(original).corrected == expected != checker.check(original).corrected
    for path in directory.iterdir():
        assert path.read_bytes() == (FORMAT_1 / path.name).read_bytes()
