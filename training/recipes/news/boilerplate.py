"""Datelines, bylines and channel names, which leak an article's label."""

import re

_BOILERPLATE = re.compile(
    r"""(?:新浪|网易|搜狐|腾讯|凤凰)
        (?:娱乐|体育|汽车|财经|科技|游戏|教育|房产|乐居|军事|健康|旅游|女性|时尚|文化|数码|历史|it)
        (?:频道)?(?:讯|消息|报道|app)?
      | 版权声明:.{0,40} | 我要评论 | 海量资讯、精准解读,尽在
      | [(\[【] [^()\[\]【】\n]{0,12} (?:记者|来源|编辑|作者) [^()\[\]【】\n]{0,30} [)\]】]
      | (?:中新|新华|人民)[网社].{0,8}?\d+月\d+日电
      | ^\[[^\]]{2,4}\]""",
    re.VERBOSE,
)


def strip_boilerplate(normalized: str) -> str:
    """Remove the boilerplate from a normalized text."""
    return _BOILERPLATE.sub("", normalized)
