"""The keyword metric and the baseline, shared by the model card and the benchmarks."""

from collections.abc import Iterable, Sequence

from newsbayes.text.document import Document

TOP_K = 5


def compute_keyword_f1(
    predictions: Sequence[Iterable[str]], references: Sequence[Iterable[str]]
) -> float:
    """Return the micro F1 in percent, by case-insensitive exact match. Each item is one text's."""
    match_count = total_count = 0
    for predicted, expected in zip(
        map(fold_case, predictions), map(fold_case, references), strict=True
    ):
        match_count += len(predicted & expected)
        total_count += len(predicted) + len(expected)
    return 200 * match_count / total_count


def fold_case(keywords: Iterable[str]) -> set[str]:
    """Return the set of case-folded `keywords`."""
    return {keyword.casefold() for keyword in keywords}


def extract_with_jieba(document: Document) -> list[str]:
    """Return the TOP_K keywords that `jieba.analyse` extracts from `document`."""
    import jieba.analyse  # type: ignore[import-untyped]

    jieba.setLogLevel("ERROR")
    return list(jieba.analyse.extract_tags(document.joined, TOP_K))
