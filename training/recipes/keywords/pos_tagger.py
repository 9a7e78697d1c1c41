"""Assignment of the keyword lexicon's POS tags, which include a tag for stop words."""

import re

import rjieba

from newsbayes.keywords.names import UNITS
from newsbayes.keywords.pos import TAG_NAMES
from newsbayes.text.normalization import normalize_text
from newsbayes.training.data.counting import load_default_stop_words
from newsbayes.training.recipes.data import read_jieba_dictionary

# News boilerplate: words for attribution, dates and reported speech.
_NEWS_STOP_WORDS = """
    记者 本报 本报记者 本报讯 本台 本网 本刊 本文 报讯 日讯 日电 讯 责任编辑 责编 通讯员
    实习生 小编 原标题 据悉 据了解 据介绍 据称 据报道 获悉 报道 表示 指出 强调 认为 介绍 告诉
    透露 点击 详见 转载 图为 中央社 新华社 新华网 中新网 中新社 人民网 央视网 今天 昨天 明天
    今日 昨日 明日 近日 日前 目前 今年 去年 明年 当天 当日 上午 下午 中午 晚上 昨晚 今晚
    凌晨 近期 近年来 此前 之后 之前 以后 以前 同比 环比
    said says say told according reported reporter editor also just did does don doesn didn isn
    wasn aren won ll ve s t d m today yesterday tomorrow monday tuesday wednesday thursday friday
    saturday sunday january february march april june july august september october november
    december vs
"""
_NON_NAME_CHARACTERS = "在是与及等也都就把被从对而或但这那其将已并让给又还很他她它们吗呢吧着该各每"
SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余杜叶程魏苏吕丁"
    "卢姚沈钟姜崔谭陆范汪廖贾韦夏傅邹孟熊秦邱尹薛闫雷侯陶黎贺毛郝顾龚邵覃戴莫孔汤柯欧"
)
_COMPOUND_SURNAMES = "欧阳 司马 诸葛 上官 司徒 皇甫 慕容 令狐 夏侯 尉迟 公孙 端木"
_DATE_OR_NUMBER = re.compile(
    "(?:[第上下本这每数多几零〇一二两三四五六七八九十百千万亿半0-9]+|百分之.+|(?:星期|周).)"
    "(?:个?[年月日天周号点时分秒元岁人名个次倍家]|季度|半年|月份|美元|年代|年度|年底|多|余)?"
)
_QUANTITY_CHARACTERS = UNITS | set(
    "第零〇一二两三四五六七八九十几数半上下近约来些多少度底初末份间里"
)
# Each lexicon tag, with the jieba tags that are merged into it.
_MERGED_TAGS = {
    "nr": "nrt nrfg",
    "suffix": "ng k vg ag tg g",
    "vn": "an",
    "d": "ad vd df dg",
    "f": "s",
    "stop": "r rr rz u uj ul uz ug uv ud y e o p c",
    "numeral": "m q mq",
}
_TAG_BY_JIEBA_TAG = {
    jieba_tag: tag for tag, jieba_tags in _MERGED_TAGS.items() for jieba_tag in jieba_tags.split()
}
_PUNCTUATION_BY_TAG = {
    "punctuation": "丨",
    "space": " ",
    "quote": "\"'“”‘《》「」『』#",
    "list_comma": "、",
    "colon": ":",
    "de": "的",
}
_TAG_BY_PUNCTUATION = {mark: tag for tag, marks in _PUNCTUATION_BY_TAG.items() for mark in marks}


class PosTagger:
    """Tags a word without context, by jieba's dictionary, stop word lists and patterns."""

    def __init__(self) -> None:
        self.stop_words = {
            *map(normalize_text, load_default_stop_words()),
            *_NEWS_STOP_WORDS.split(),
        }
        # Of two spellings with the same normalized form, the more frequent overwrites the other.
        entries = sorted(read_jieba_dictionary().items(), key=lambda item: item[1])
        self.dictionary = {normalize_text(word): entry for word, entry in entries}
        self.extra_words = [*_TAG_BY_PUNCTUATION, *sorted(self.stop_words)]

    def tag_word(self, word: str) -> int:
        """Return the index in TAG_NAMES of the tag of the normalized `word`."""
        tag = self._choose_tag_name(word)
        return TAG_NAMES.index(tag if tag in TAG_NAMES else "other")

    def _choose_tag_name(self, word: str) -> str:
        if word in _TAG_BY_PUNCTUATION:
            return _TAG_BY_PUNCTUATION[word]
        if not word[0].isalnum():
            return "punctuation"
        if word.isascii():
            if word in self.stop_words:
                return "stop"
            if re.fullmatch(".{4,}ly", word):
                return "d"
            return "v" if re.fullmatch(".{3,}[^e]ed", word) else "latin"
        if (len(word) == 1 and word in SURNAMES) or word in _COMPOUND_SURNAMES.split():
            return "surname"
        tag = self.dictionary[word][1] if word in self.dictionary else rjieba.tag(word)[0][1]
        if tag == "m" and not _QUANTITY_CHARACTERS.issuperset(word):
            tag = "other"  # 两会, 一带一路
        tag = _TAG_BY_JIEBA_TAG.get(tag, tag)
        if _DATE_OR_NUMBER.fullmatch(word):
            return "serial" if word.endswith("号") else "numeral"
        # One-character stop words also occur in terms: 小程序, 大数据, 开发区.
        occurs_in_terms = len(word) == 1 and tag in {"a", "n", "f", "suffix"}
        if tag == "stop" or (word in self.stop_words and not occurs_in_terms and tag != "numeral"):
            return "function" if len(word) == 1 and word not in _NON_NAME_CHARACTERS else "stop"
        return tag
