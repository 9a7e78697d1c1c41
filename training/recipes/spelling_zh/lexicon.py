"""Building the segmentation lexicon: word frequencies, tags, and character costs in names."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Ints, as_read_only
from newsbayes.numeric.hash_table import HashTable
from newsbayes.spelling.chinese.language_model import CODE_POINT_COUNT, COST_SCALE
from newsbayes.spelling.chinese.segmentation import IMPOSSIBLE_COST, TAGS, SegmentationLexicon
from newsbayes.text.characters import to_codes
from newsbayes.text.hashing import hash_words
from newsbayes.text.segmentation import get_segmenter
from newsbayes.training.recipes import data
from newsbayes.training.recipes.spelling_zh.language_model import to_cost

HAN = re.compile("[\u4e00-\u9fff]+")
_MAX_WORDS = 300_000
_ALIASES = {"nrt": "nr", "nrfg": "nr", "l": "i", "j": "nz", "s": "f", "z": "a", "b": "a", "y": "u"}
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余杜叶程魏苏吕丁"
    "卢姚沈钟姜崔谭陆范汪廖贾韦夏傅邹孟熊秦邱尹薛闫雷侯陶黎贺毛郝顾龚邵覃戴莫孔汤柯欧"
)
# Surnames that are rarer, or that usually have another meaning.
_OTHER_SURNAMES = (
    "高于任金石付方白江段史龙钱万严武向常温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿关兰"
    "焦俞左柳甘祝包宁尚符舒阮纪梅童凌毕单季裴霍涂成苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍华喻祁蒲房滕屈"
    "饶解牟艾尤阳时穆农司卓古吉缪简车项连芦麦褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂全佟应臧闵苟邬"
    "边卞姬师仇栾隋商刁沙荣巫寇桑郎甄丛仲虞敖巩明佘池查麻苑迟邝官封谈匡鞠惠荆乐冀郁胥南班储原栗燕"
    "楚鄢劳谌奚皮粟冼蔺楼盘满闻厉伊仝区郜海阚花权强帅屠朴盖练廉禹井祖漆巴丰支卿狄平计索宣晋相初门"
    "云容敬来扈晁芮都普阙浦戈伏鹿薄邸雍辜羊乌母裘亓修邰赫杭况宿鲜印逯隆茹诸战慕危玉银亢嵇哈湛宾戎"
    "勾茅利於呼居揭干但尉斯元束檀衣信展阴昝智幸奉植衡富尧闭由洪赖萧阎丘习温贝水令"
)


class WordEntry(NamedTuple):
    text: str
    frequency: int
    tag: str


def count_words(text: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for lines in re.finditer(r"(?:.*\n?){1,500}", text):
        counts.update(get_segmenter().cut(lines[0]))
    return counts


def build_word_list(counts: Counter[str]) -> list[WordEntry]:
    """Merge `counts` with jieba's dictionary, and return the words by decreasing frequency."""
    dictionary = data.read_jieba_dictionary()
    # The dictionary contains misspellings, so its counts have little weight.
    listed = {word: min(count // 3, 2) + (len(word) > 3) for word, (count, _) in dictionary.items()}
    return [
        WordEntry(word, frequency, _simplify_tag(word, dictionary.get(word, (0, "unknown"))[1]))
        for word, frequency in (counts + Counter(listed)).most_common()
    ]


def fit_lexicon(words: list[WordEntry]) -> SegmentationLexicon:
    """Build the lexicon from the most frequent of `words`."""
    texts, frequencies, tags = zip(*words[:_MAX_WORDS], strict=True)
    costs = np.minimum(-COST_SCALE * np.log(np.array(frequencies) / sum(frequencies)), 225).astype(
        np.uint16
    )
    values = costs | np.array([TAGS.index(tag) for tag in tags], dtype=np.uint16) << 8
    return SegmentationLexicon(
        HashTable.build(hash_words(texts), values), _estimate_name_costs(words)
    )


def _estimate_name_costs(words: list[WordEntry]) -> Ints:
    """Estimate `SegmentationLexicon.names` from the three-character names among `words`."""
    triples = [word for word in words if len(word.text) == 3 and HAN.fullmatch(word.text)]
    surname_counts = Counter(word.text[0] for word in triples if word.tag == "nr")
    surnames = {char: surname_counts[char] / 2 + 5 for char in _OTHER_SURNAMES}
    surnames |= {char: surname_counts[char] + 5 for char in _SURNAMES}
    name_characters = "".join(
        word.text[1:]
        for word in triples
        if word.text[0] in _SURNAMES and word.tag in ("nr", "unknown")
    )
    counts = np.bincount(to_codes(name_characters), minlength=CODE_POINT_COUNT) + 0.1
    costs = np.full((2, CODE_POINT_COUNT), IMPOSSIBLE_COST, dtype=np.uint8)
    costs[0, to_codes("".join(surnames))] = to_cost(
        np.array([*surnames.values()]) / sum(surnames.values())
    )
    costs[1, 0x4E00:] = to_cost(counts / counts.sum())[0x4E00:]
    costs[1, -1] = IMPOSSIBLE_COST
    return as_read_only(costs)


def _simplify_tag(word: str, tag: str) -> str:
    """Map jieba's part-of-speech `tag` for `word` to an item of `TAGS`."""
    if word.isascii() or not word.isalnum():
        return "m" if word[0].isdigit() else "nz" if word[0].isalpha() else "x"
    if len(word) == 1 and word in _SURNAMES:
        return "surname"
    if tag.endswith("g") and tag not in _ALIASES:
        return "bound"
    return next(
        (candidate for candidate in (_ALIASES.get(tag, tag), tag[0]) if candidate in TAGS), "other"
    )
