"""The score tables of the spam model's card."""

import re
from collections import Counter
from collections.abc import Callable

from newsbayes.classify.classifier import Classifier
from newsbayes.training.corpus import Example
from newsbayes.training.evaluation.scoring import evaluate
from newsbayes.training.recipes import data

# The baseline flags a message that contains any of these.
_SPAM_KEYWORDS = re.compile(
    "免费|优惠|折|促销|特价|秒杀|红包|中奖|恭喜|领取|点击|退订|拒收|微信|QQ|兼职|刷单|赚"
    "|贷款|额度|发票|代开|冻结|彩金|免費|優惠|點擊|領取|賺|貸款|加賴"
    "|free|prize|winner|claim|click|urgent|cash|loan|bitcoin",
    re.IGNORECASE,
)


def format_dev_scores(classifier: Classifier, datasets: dict[str, list[Example]]) -> str:
    """Return a Markdown table of the spam scores and false positives on each of `datasets`."""
    rows = []
    for name, examples in sorted(datasets.items()):
        predictions = evaluate(classifier, examples)
        spam_scores = predictions.compute_scores()["classes"].get("spam")
        ham_counts, _ = predictions.compute_confusion_matrix()
        percentages = (
            f"{100 * spam_scores[metric]:.1f}" if spam_scores else ""
            for metric in ("f1", "precision", "recall")
        )
        rows.append([name, *percentages, f"{ham_counts[1]} of {ham_counts.sum():,}"])
    return data.format_markdown_table(
        ["Set", "F1", "Precision", "Recall", "Good messages flagged"], rows
    )


def format_heldout_scores(classifier: Classifier, examples: list[Example]) -> str:
    """Return a Markdown table of the `examples` that `classifier` and the baseline flag."""
    filters: dict[str, Callable[[str], object]] = {
        "This model": lambda text: classifier.classify(text).label == "spam",
        "Keyword search": _SPAM_KEYWORDS.search,
    }
    totals = Counter(example.label for example in examples)
    rows = []
    for name, is_spam in filters.items():
        flagged = Counter(example.label for example in examples if is_spam(example.text))
        cells = (
            f"{flagged[label]} of {totals[label]} ({flagged[label] / totals[label]:.1%})"
            for label in ("ham", "spam")
        )
        rows.append([name, *cells])
    header = ["Filter", "Formal messages flagged", "Scams and advertisements flagged"]
    return data.format_markdown_table(header, rows)
