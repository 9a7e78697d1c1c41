"""Keyword accuracy and speed, compared with jieba.analyse. The recipe cross-validates `phrases`."""

from functools import partial
from pathlib import Path

from benchmarks.measuring import measure_rate, print_table, read_articles
from newsbayes import Document, KeywordExtractor
from newsbayes.training.recipes import data
from newsbayes.training.recipes.keywords.scoring import (
    TOP_K,
    compute_keyword_f1,
    extract_with_jieba,
)


def run_benchmark(data_directory: Path) -> None:
    """Print each method's F1 on the keyword sets, and its speed on headlines and articles."""
    extractor = KeywordExtractor()

    def extract_words(method: str, documents: list[Document]) -> list[list[str]]:
        results = extractor.extract_many(documents, top_k=TOP_K, method=method)
        return [[keyword.word for keyword in keywords] for keywords in results]

    methods = {"jieba.analyse": lambda documents: list(map(extract_with_jieba, documents))}
    methods |= {method: partial(extract_words, method) for method in ("tfidf", "phrases")}
    sets, texts = (
        data.read_datasets(data_directory / "keywords", "dev"),
        read_articles(data_directory)[:500],
    )
    headline_rows = data.read_rows(data_directory / "news/people-titles/dev.jsonl.gz")
    headlines = list(map(data.to_document, headline_rows))
    table, peer_speeds = [], []
    for name, extract in methods.items():
        scores = [
            compute_keyword_f1(
                extract(list(map(data.to_document, rows))), [row["keywords"] for row in rows]
            )
            if name != "phrases"  # these sets are its training data
            else "see its card"
            for rows in sets.values()
        ]
        speeds = [len(inputs) * measure_rate(extract, [inputs]) for inputs in (headlines, texts)]
        peer_speeds = peer_speeds or speeds
        ratios = [speed / peer_speed for speed, peer_speed in zip(speeds, peer_speeds, strict=True)]
        table.append([name, *scores, speeds[0], ratios[0], speeds[1], ratios[1]])
    header = ["Method", *sets, "Headlines/s", "Ratio", "Articles/s", "Ratio"]
    print_table("Keywords: F1 of the top 5, and speed", header, table)
