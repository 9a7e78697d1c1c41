"""Every feature through every interface, on a headline, an article and a text at the size limit."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import (
    COMMAND,
    measure_command,
    measure_rate,
    print_table,
    read_articles,
    read_headlines,
)
from benchmarks.servers import (
    Server,
    build_batch_posts,
    build_post,
    measure_request_rate,
    run_server,
)
from newsbayes import Analyzer, Classifier, KeywordExtractor, SpellChecker, draw_cloud
from newsbayes.training.recipes import data

MAX_TEXT_LENGTH = 100_000
BATCH_SIZES = {"Headline": 1000, "Article": 10, "At the limit": 1}


def run_benchmark(data_directory: Path) -> None:
    articles = [document.joined for document in read_articles(data_directory)]
    texts = {
        "Headline": read_headlines(data_directory),
        "Article": articles[:1000],
        "At the limit": [
            "\n".join(articles[start : start + 200])[:MAX_TEXT_LENGTH]
            for start in range(0, 1000, 200)
        ],
    }
    extractor = KeywordExtractor()
    calls: dict[str, Callable[[str], object]] = {
        "classify": Classifier().classify,
        "keywords": extractor.extract,
        "spellcheck": SpellChecker().check,
        "wordcloud": lambda text: draw_cloud(extractor.weigh_corpus([text])),
    }
    with run_server(NEWSBAYES_HEAVY_PROCESSES="1") as server:
        rows = [
            [feature, size, *measure_interfaces(server, feature, call, sample, BATCH_SIZES[size])]
            for feature, call in calls.items()
            for size, sample in texts.items()
        ]
        print_table(
            "Milliseconds a text",
            ["Feature", "Text", "Python", "HTTP", "HTTP batch", "Command"],
            rows,
        )
        feeds = (Analyzer(keywords=extractor).analyze, extractor.extract)
        costs = [1000 / measure_rate(call, texts["Article"], 1) for call in feeds]
        print_table(
            "Milliseconds an article", ["news, topics and keywords", "Keywords alone"], [costs]
        )
        singles = [build_post("/classify", {"text": text}) for text in texts["Headline"]]
        batches = build_batch_posts("/classify/batch", texts["Headline"], 1000)
        rates = [
            measure_request_rate(server, singles),
            1000 * measure_request_rate(server, batches, 2),
        ]
        print_table(
            "Headlines a second", ["Singly, 32 connections", "In batches of 1,000"], [rates]
        )
        print_table(
            "The server after all that",
            ["Start, s", "Largest process, MB"],
            [[server.seconds_to_start, server.measure_megabytes()]],
        )
    measure_commands(data_directory, articles)


def measure_interfaces(
    server: Server, feature: str, call: Callable[[str], object], texts: list[str], batch: int
) -> list[float | str]:
    """Return milliseconds per text in Python, over HTTP, in HTTP batches and by command."""
    is_cloud = feature == "wordcloud"
    in_python = 1000 / measure_rate(call, texts[: 3 if is_cloud else 200], 0.5)
    singles = [build_post(f"/{feature}", {"text": text}) for text in texts]
    over_http = 1000 / measure_request_rate(server, singles, 1, 1)
    batches = build_batch_posts(f"/{feature}/batch", texts, batch)
    in_batches = "" if is_cloud else 1000 / batch / measure_request_rate(server, batches, 1, 1)
    with (
        tempfile.NamedTemporaryFile() as file,
        tempfile.NamedTemporaryFile(suffix=".png") as image_file,
    ):
        file.write(texts[0].encode())
        file.flush()
        seconds, _ = measure_command(
            COMMAND, feature, *(["-o", image_file.name] if is_cloud else []), stdin=Path(file.name)
        )
    return [in_python, over_http, in_batches, 1000 * seconds]


def measure_commands(data_directory: Path, texts: list[str]) -> None:
    """Print the time and memory of the commands that process files."""
    with tempfile.TemporaryDirectory() as name:
        file, model = Path(name, "articles.jsonl"), Path(name, "model")
        lines = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
        file.write_text(20 * lines, "utf-8")
        netease, count = data_directory / "news" / "netease", f"{20 * len(texts):,} articles"
        small_corpus, rows = (
            Path(name, "few.jsonl"),
            data.read_rows(netease / "train.jsonl.gz")[::90],
        )
        small_corpus.write_text("".join(json.dumps(row) + "\n" for row in rows))
        runs = {
            "`--help`": ["--help"],
            f"`classify --input`, {count}": ["classify", "--input", file],
            "The same with `--jobs 2`": ["classify", "--input", file, "--jobs", 2],
            "`train` on 100 articles": ["train", small_corpus, "-o", model],
            "`train` on 9,000 articles": ["train", netease / "train.jsonl.gz", "-o", model],
            "`evaluate` on 600": ["evaluate", netease / "dev.jsonl.gz", "--model", model],
        }
        rows = [[title, *measure_command(COMMAND, *arguments)] for title, arguments in runs.items()]
    print_table("Commands", ["Command", "Seconds", "Peak MB, all processes"], rows)
