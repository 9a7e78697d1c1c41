"""Model-labelled messages written for the spam model, of kinds that the public corpora lack."""

import random
import re
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from newsbayes.training.corpus import Example

_SENDERS = """中国移动 中国联通 工商银行 招商银行 建设银行 顺丰速运 中通快递 菜鸟驿站
京东 淘宝 支付宝 美团 腾讯科技 铁路12306 携程 市人民医院 国家电网"""
_TEMPLATE_SLOTS = {
    "#": string.digits,
    "@": "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林",
    "~": _SENDERS.split(),
}
# Both labels use the same formats, so the format of a contact does not reveal the label.
# "#" is a random digit and "?" a random letter.
_CONTACT_FORMATS = {
    "tel": ["1##########", "0##-########", "0###-#######", "400-###-####", "########", "95###"],
    "url": ["https://?????.example/???#", "http://???##.example", "www.??????.test", "?.test/?#??"],
    "id": ["???####", "#########", "??#####?", "?????##"],
}
_CONTACT_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_CLAUSE = re.compile(r".+?(?:[，。！？：]|[,.!?] |$)")
_VARIANT_COUNTS = {"ham": 6, "spam": 2}
_CLAUSE_DROPOUT_RATE = 0.3


def read_messages(split: Literal["train", "heldout"]) -> Iterator[Example]:
    """Yield the messages of `split`, with seeded random contact details."""
    rng = random.Random(0)
    for label in ("ham", "spam"):
        for line in _read_lines(f"{split}_{label}.txt"):
            yield Example(_fill_contacts(line, rng), label)


def generate_variants() -> Iterator[Example]:
    """Yield augmented copies of the `train` messages, with clauses dropped at random.

    Ham variants gain contact details and spam variants lose them. Otherwise the model would learn
    from the public corpora that a phone number or URL alone indicates spam.
    """
    rng = random.Random(0)
    for label, augment in (("ham", _augment_ham), ("spam", _augment_spam)):
        for line in _read_lines(f"train_{label}.txt"):
            for _ in range(_VARIANT_COUNTS[label]):
                yield Example(_fill_contacts(augment(line, rng), rng), label)


def generate_template_messages(sample_count: int) -> Iterator[Example]:
    """Yield up to `sample_count` distinct messages from each template in templates.txt."""
    rng = random.Random(0)
    for line in _read_lines("templates.txt"):
        label, template = line.split("\t")
        texts = dict.fromkeys(_fill_template(template, rng) for _ in range(sample_count))
        yield from (Example(text, label) for text in texts)


def _read_lines(filename: str) -> list[str]:
    """Return the lines of a data file in this package, without its comment lines."""
    lines = Path(__file__).with_name(filename).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _augment_ham(message: str, rng: random.Random) -> str:
    """Drop random clauses of `message`, and usually append a contact placeholder."""
    clauses = [clause for clause in _CLAUSE.findall(message) if rng.random() > _CLAUSE_DROPOUT_RATE]
    return ("".join(clauses) or message) + rng.choice(["", " {tel}", " {url}", " {url}"])


def _augment_spam(message: str, rng: random.Random) -> str:
    """Remove the contact placeholders of `message`, and at most one clause so it remains spam."""
    clauses = _CLAUSE.findall(message)
    if len(clauses) > 2:
        clauses.pop(rng.randrange(len(clauses)))
    return _CONTACT_PLACEHOLDER.sub("", "".join(clauses))


def _fill_contacts(message: str, rng: random.Random) -> str:
    """Replace each {tel}, {url} and {id} placeholder in `message` with a random value."""
    alphabets = {"#": string.digits, "?": string.ascii_lowercase}

    def generate_contact(placeholder: re.Match[str]) -> str:
        contact_format = rng.choice(_CONTACT_FORMATS[placeholder[1]])
        return "".join(rng.choice(alphabets.get(symbol, symbol)) for symbol in contact_format)

    return _CONTACT_PLACEHOLDER.sub(generate_contact, message)


def _fill_template(template: str, rng: random.Random) -> str:
    """Choose one alternative of each {a|b} group in `template`, and fill its slots."""
    text = re.sub(r"\{(.*?)\}", lambda group: rng.choice(group[1].split("|")), template)
    return re.sub("[#@~]", lambda slot: rng.choice(_TEMPLATE_SLOTS[slot[0]]), text).lstrip("，：")
