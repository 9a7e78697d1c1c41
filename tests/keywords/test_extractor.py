import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

from newsbayes import Document, InputError, KeywordExtractor, draw_cloud
from newsbayes.cli.main import app
from newsbayes.text.batch import PreparedBatch
from newsbayes.training.fitting.keyword_frequencies import save_frequencies

from support.paths import FIXTURES
from support.processes import run_server

ARTICLE = "新能源汽车销量持续增长，多家车企加快布局新能源汽车市场，动力电池和充电桩的需求随之上升。"
METHODS = ["phrases", "tfidf"]


def invoke_command(*arguments):
    """Run a command in this process, assert that it succeeds, and return its standard output."""
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def extractor():
    return KeywordExtractor()


@pytest.fixture(scope="module")
def extract_words(extractor):
    return lambda text, **options: [keyword.word for keyword in extractor.extract(text, **options)]


@pytest.mark.parametrize("method", METHODS)
def test_keywords_exclude_numbers_dates_and_punctuation(extract_words, method):
    keywords = extract_words("2025年营收3000亿元，增长15.6%……第三季度，十二月", method=method)
    assert "营收" in keywords
    assert not re.search(r"[\d%…，年月亿]|季度", "".join(keywords))


@pytest.mark.parametrize("method", METHODS)
def test_case_variants_count_as_one_keyword(extractor, method):
    keywords = extractor.extract("iPhone销量回升，IPHONE依然畅销", method=method)
    assert [
        (keyword.word, keyword.count) for keyword in keywords if "iphone" in keyword.word.lower()
    ] == [("iPhone", 2)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("term", ["C++", "5G", "COVID-19", "GPT-4o"])
def test_technical_terms_are_not_split(extract_words, term, method):
    assert term in extract_words(f"专家在会上谈到{term}带来的变化。", method=method)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (ARTICLE, "新能源汽车"),
        ("今年新能源汽车出口大增", "新能源汽车"),
        ("微信小程序上线了新功能，商家可以通过微信小程序卖货。", "微信小程序"),
        ("董事长周铭和沈亦舟出席了会议。", "沈亦舟"),
        ("欧阳娜娜出席了发布会。", "欧阳娜娜"),
        ("哈利·波特系列电影重映", "哈利·波特"),
        ("A股三大指数上涨，A股成交额破万亿", "A股"),
        ("B站发布年度弹幕，这款T恤走红", "T恤"),
        ("央行开展逆回购操作", "逆回购"),
        ("神舟十八号载人飞船发射成功", "神舟十八号"),
        ("市民乘坐地铁三号线出行", "地铁三号线"),
        ("地铁三号线东延段开通", "地铁三号线"),
        ("小区5号楼起火", "小区5号楼"),
        ("山东黄金：净利预增\n山东黄金预计上半年的净利润增长", "山东黄金"),
        ("月之暗面发布新模型，月之暗面估值大涨", "月之暗面"),
        ("泽连斯基会见欧盟官员", "泽连斯基"),
        ("汤臣倍健发布年报，汤臣倍健的净利润大增", "汤臣倍健"),
        ("应急管理部部署防汛工作", "应急管理部"),
        ("小米14正式发布，小米14的售价不变", "小米14"),
        ("电影《我和我的祖国》票房破亿", "我和我的祖国"),
        (
            "The Federal Reserve raised rates. Markets expected the Federal Reserve to wait.",
            "Federal Reserve",
        ),
    ],
)
def test_phrase_is_returned_without_its_parts(extract_words, text, phrase):
    assert [word for word in extract_words(text) if word in phrase or phrase in word] == [phrase]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("template", ["{}", "昨天，{}在北京受到关注。", "专家谈到{}带来的变化"])
@pytest.mark.parametrize(
    "name",
    [
        *(f"阿依努尔{dot}买买提" for dot in "·‧•"),
        *("迪丽热巴·迪力木拉提", "唐纳德·J·特朗普", "Apple Vision Pro", "iPhone 16 Pro Max"),
        *("Москва", "Αθήνα", "Łódź", "São Paulo", "서울", "歼-20"),
    ],
)
def test_names_are_not_split(extract_words, name, template, method):
    keywords = extract_words(template.format(name), method=method)
    assert [word for word in keywords if word in name or name in word] == [name]


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("事故造成3人死亡、5人受伤", "事故 造成 死亡 受伤"),
        ("火灾导致两人遇难、12人失联", "火灾 导致 遇难 失联"),
        ("央行开展逆回购操作", "央行 开展 逆回购 操作 逆回购操作"),
        ("A股三大指数上涨，A股成交额破万亿", "A股 指数 上涨 成交额 三大指数"),
        ("时政·观察", "时政 观察"),
    ],
)
def test_keywords_exclude_fragments(extract_words, text, allowed):
    assert set() < set(extract_words(text)) <= set(allowed.split())


def test_keywords_match_golden_file(extractor):
    """The expected values change with the model, and with the computation of any feature."""
    for case in json.loads((FIXTURES / "keywords-golden.json").read_text("utf-8")):
        keywords = extractor.extract(case["text"], title=case["title"], top_k=5)
        scores = {keyword.word: keyword.score for keyword in keywords}
        assert [keyword.word for keyword in keywords] == list(case["keywords"])
        assert scores == pytest.approx(case["keywords"], abs=0.001)


def test_short_first_line_is_treated_as_title(extractor):
    assert extractor.extract(f"车市回暖\n{ARTICLE}") == extractor.extract(ARTICLE, title="车市回暖")


def test_extract_batch_leaves_shared_batch_unchanged(extractor):
    batch = PreparedBatch([Document(f"记者张三：《三体》{ARTICLE}", "车市回暖")])
    extractor.extract_batch(batch, stop_words=["新能源汽车"])
    for method in METHODS:
        expected = extractor.extract_many(batch.documents, top_k=3, method=method)
        assert extractor.extract_batch(batch, 3, method) == expected
        assert extractor.extract_batch(PreparedBatch([]), 3, method) == []


def test_top_k_may_exceed_64_bits(extractor):
    assert extractor.extract(ARTICLE, top_k=10**30) == extractor.extract(ARTICLE, top_k=1000)


def test_keyword_is_spelled_without_markup_and_invisible_characters(extract_words):
    assert {"充电桩", "AT&T"} <= set(extract_words("充<b>电</b>\u200b桩和AT&amp;T"))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"top_k": 0}, "top_k must be at least 1, got 0"), ({"method": "lda"}, "method .* got 'lda'")],
)
def test_invalid_option_is_named_in_error(extractor, options, message):
    with pytest.raises(InputError, match=message):
        extractor.extract(ARTICLE, **options)


def test_keyword_at_end_of_long_text_is_found(extractor):
    text = ARTICLE * 300 + "，".join(["固态电池"] * 900)
    assert ("固态电池", 900) in [
        (keyword.word, keyword.count) for keyword in extractor.extract(text)
    ]


@pytest.mark.parametrize("method", METHODS)
def test_keywords_exclude_boilerplate(extract_words, method):
    text = "本报记者 王小明 据悉，the 央行将降息，详见 https://example.com/news 责任编辑：李四"
    assert set(extract_words(text, method=method)) == {"央行", "降息"}


@pytest.mark.parametrize(
    "byline", ["新华社北京3月5日电（记者张伟 李娜）", "（中央社記者林志豪台北5日電）", "三百五十，"]
)
def test_keywords_exclude_datelines_and_credits(extract_words, byline):
    assert set(extract_words(byline + "央行将降息")) == {"央行", "降息"}


def test_traditional_text_keeps_its_script(extract_words):
    assert {"半導體", "股市"} <= set(extract_words("股市應聲大漲，半導體帶頭。", method="tfidf"))
    assert "新能源汽車" in extract_words("新能源汽車銷量持續增長，車企加快佈局新能源汽車市場。")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("title", ["大豆", "玉米"])
def test_title_word_ranks_first(extract_words, method, title):
    assert extract_words("农民种植了玉米，也种植了大豆。", title=title, method=method)[0] == title


FRAGMENTS = [*ARTICLE, *" \n《》·-+$5я🙂", "AI", "记者", "特朗普", "Pro ", "-20"]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_keywords_are_in_the_text_ranked_and_distinct(extractor, text):
    for keyword in extractor.extract(text, method="tfidf"):
        assert 1 <= keyword.count <= text.count(keyword.word)
    keywords = extractor.extract(text)
    scores = [keyword.score for keyword in keywords]
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= keyword.score <= 1 and text.count(keyword.word) >= 1 for keyword in keywords)
    assert len({keyword.word for keyword in keywords}) == len(keywords) <= 10


@pytest.fixture(scope="module")
def custom_extractor():
    return KeywordExtractor(
        FIXTURES / "keywords-recipe-format-1", user_words=["云上贵州", "ai"], stop_words=["充电桩"]
    )


# Split across two texts, these would form a word, a name, a listed word or boilerplate.
BATCH_FRAGMENTS = [
    *(" ", "\n", "。", "《", "》", "·", "-", "20", "я", "&amp;", "<b>", "\u200b", "AI", "Pro "),
    *("新能源", "汽车", "充电", "桩", "云上", "贵州", "特朗普", "歼", "三号", "线", "涡轮"),
    *("(记者", "张三)", "www.", "北京3月5日", "电", "大涨 停牌", ARTICLE),
]
batch_texts = st.lists(st.sampled_from(BATCH_FRAGMENTS), max_size=6).map("".join)


@pytest.mark.parametrize("method", METHODS)
@given(
    documents=st.lists(st.builds(Document, batch_texts, st.none() | batch_texts), max_size=8),
    top_k=st.sampled_from([1, 10]),
    stop_words=st.sampled_from([[], ["汽车", "pro"]]),
)
def test_keywords_are_the_same_alone_and_in_any_batch(
    extractor, custom_extractor, method, documents, top_k, stop_words
):
    options = {"top_k": top_k, "method": method, "stop_words": stop_words}
    for model in (extractor, custom_extractor):
        expected = [model.extract(text, title=title, **options) for text, title in documents]
        assert model.extract_many(documents, **options) == expected


@pytest.mark.parametrize(
    "fragment",
    ["汽车", "a", "a.", "记者 ", "《", "记者张三、", "a@", "特朗普·", "A ", "я", "歼-1", "宇"],
)
@pytest.mark.slow
def test_repetitive_text_of_maximum_length(extract_words, fragment):
    assert len(extract_words(fragment * (100_000 // len(fragment)))) <= 10


def test_user_words_and_stop_words(extract_words):
    assert not {"充电桩", "新能源汽车"} & set(
        extract_words(ARTICLE, stop_words=["充电桩", "新能源汽车"])
    )
    assert extract_words("固态电池量产", stop_words=["固态电池", "量"]) == ["量产"]
    custom = KeywordExtractor(user_words=["*ST海润"])
    assert "*ST海润" in [keyword.word for keyword in custom.extract("昨天*ST海润发布公告")]


@pytest.mark.parametrize("method", METHODS)
def test_user_words_may_overlap_names_and_other_user_words(method):
    custom = KeywordExtractor(user_words=["Vision", "云上贵州", "贵州数据"])
    keywords = {
        keyword.word for keyword in custom.extract("Apple Vision Pro和云上贵州数据", method=method)
    }
    assert "Vision" in keywords
    assert len(keywords & {"云上贵州", "贵州数据"}) == 1
    assert all(word == word.strip() for word in keywords)


def test_frequencies_and_stopwords_commands(tmp_path):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("".join(f"涡轮的{word}\n" for word in ["叶片", "转速", "温度"] * 9), "utf-8")
    assert invoke_command("stopwords", corpus, "--min-share", 0.5) == "涡轮\n"
    invoke_command("frequencies", corpus, "-o", tmp_path / "model")
    for options, first in (([], "涡轮"), (["--model", tmp_path / "model"], "市场")):
        reply = invoke_command("keywords", "涡轮的市场", "--method", "tfidf", *options)
        assert json.loads(reply)["keywords"][0]["word"] == first


def test_saved_frequencies_exclude_bundled_arrays(tmp_path, extract_words):
    save_frequencies(
        [Document(f"涡轮的{word}") for word in ["叶片", "转速"] * 20], tmp_path / "model"
    )
    assert sum(path.stat().st_size for path in (tmp_path / "model").iterdir()) < 5000
    keywords = KeywordExtractor(tmp_path / "model").extract("涡轮与航母")
    assert [keyword.word for keyword in keywords] == ["航母", "涡轮"]
    assert keywords[1].score < KeywordExtractor().extract("涡轮与航母")[1].score


@pytest.mark.parametrize(
    ("directory", "scores"),
    [
        ("keywords-frequencies-format-1", [3.0, 1.6, 0.9, 0.0125]),
        ("keywords-recipe-format-1", [3.0, 0.5, 0.275, 0.0125]),
    ],
)
def test_format_1_directories_keep_their_frequencies(extractor, directory, scores):
    """Release 0.1 built the directories from texts about turbines, and returned `scores`."""
    custom = KeywordExtractor(FIXTURES / directory)
    keywords = custom.extract("涡轮的市场，叶片，航母", method="tfidf")
    assert [keyword.word for keyword in keywords] == ["航母", "市场", "叶片", "涡轮"]
    assert [keyword.score for keyword in keywords] == scores
    bundled_weights, custom_weights = (
        model.weigh_corpus(["涡轮与航母"]) for model in (extractor, custom)
    )
    assert (
        custom_weights["涡轮"] / custom_weights["航母"]
        < bundled_weights["涡轮"] / bundled_weights["航母"]
    )


@pytest.mark.slow
def test_keyword_endpoints_match_library(client, extract_words):
    reply = client.post("/keywords", json={"text": ARTICLE, "top_k": 3}).json()
    assert [keyword["word"] for keyword in reply["keywords"]] == extract_words(ARTICLE, top_k=3)
    batch = {"items": [{"text": ""}, {"text": ARTICLE}] * 5, "top_k": 3}
    assert (
        client.post("/keywords/batch", json=batch).json()["results"]
        == [{"keywords": []}, reply] * 5
    )


@pytest.mark.slow
def test_server_loads_word_lists(tmp_path):
    (tmp_path / "user.txt").write_bytes("云上贵州\r\n甲乙丙计划\r\n".encode("gbk"))
    (tmp_path / "stop.txt").write_text("公告\n", "utf-8-sig")
    with run_server(tmp_path, "--user-words", "user.txt", "--stop-words", "stop.txt") as client:
        reply = client.post("/keywords", json={"text": "云上贵州的公告"}).json()
    assert [keyword["word"] for keyword in reply["keywords"]] == ["云上贵州"]


@pytest.mark.slow
def test_endpoint_command_and_library_draw_same_image(client, extractor, tmp_path):
    reply = client.post("/wordcloud", json={"text": ARTICLE, "width": 333, "height": 200})
    assert reply.headers["content-type"] == "image/png"
    image = Image.open(io.BytesIO(reply.content))
    assert image.size == (333, 200)
    assert len(image.getcolors(100_000)) > 50
    assert reply.content == draw_cloud(extractor.weigh_corpus([ARTICLE]), width=333, height=200)
    invoke_command(
        "wordcloud", ARTICLE, "--width", 333, "--height", 200, "-o", tmp_path / "cloud.png"
    )
    assert (tmp_path / "cloud.png").read_bytes() == reply.content


def test_low_weight_word_is_drawn():
    weights = {word: 0.5**index for index, word in enumerate("甲乙丙丁戊己庚辛壬癸子丑寅卯")}
    assert draw_cloud(weights | {"球队": 0.0001}) != draw_cloud(weights)


def test_chinese_characters_have_distinct_glyphs():
    assert draw_cloud({"股市": 1}) != draw_cloud({"球队": 1})


@pytest.mark.parametrize("word", ["Łódź", "مرحبا", "火箭🚀"])
def test_word_with_missing_glyph_is_omitted(word):
    assert draw_cloud({word: 2, "股市": 1}) == draw_cloud({"股市": 1})
    with pytest.raises(InputError, match="font"):
        draw_cloud({word: 1})


def test_dark_theme_draws_light_text_on_dark_background():
    for dark in (False, True):
        image = Image.open(io.BytesIO(draw_cloud({"股市": 1}, dark=dark))).convert("L")
        (_, background), (_, foreground) = sorted(image.getcolors(), reverse=True)[:2]
        assert (
            (background < 60 and foreground > 150)
            if dark
            else (background == 255 and foreground < 120)
        )


@pytest.mark.slow
def test_invalid_cloud_requests_are_rejected(client):
    reply = client.post("/wordcloud", json={"text": "的……"})
    assert (reply.status_code, "no keywords" in reply.text) == (422, True)
    assert client.post("/wordcloud", json={"text": ARTICLE, "width": 9999}).status_code == 422
    with pytest.raises(InputError, match="2000"):
        draw_cloud({"股市": 1}, width=9999)
