"""A tiny labelled corpus."""

import json

from newsbayes.training.corpus import Example

TOPICS = {
    "体育": ["球队", "比赛", "冠军", "教练", "进球", "决赛", "球迷", "NBA"],
    "财经": ["股市", "央行", "利率", "基金", "银行", "债券", "投资", "GDP"],
    "美食": ["火锅", "厨师", "餐厅", "饺子", "烧烤", "甜品", "菜单", "pizza"],
}
EXAMPLES = [
    Example(f"{words[n % 8]}和{words[(n + 1 + n // 8) % 8]}是今天的{words[n // 3]}新闻", label)
    for label, words in TOPICS.items()
    for n in range(20)
]


def write_jsonl(path, examples=EXAMPLES):
    lines = [json.dumps(example._asdict(), ensure_ascii=False) + "\n" for example in examples]
    path.write_text("".join(lines), "utf-8")
    return path
