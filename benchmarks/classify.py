"""The news model beside the textbook pipeline and fastText, each trained on the same texts."""

import random
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks import peers
from benchmarks.measuring import print_table, read_articles, read_headlines
from benchmarks.servers import build_batch_posts, build_post, measure_request_rate, run_server
from newsbayes import Classifier, Document
from newsbayes.text.normalization import normalize_text
from newsbayes.training.corpus import Example
from newsbayes.training.recipes import data, editor
from newsbayes.training.recipes.news.corpus import clean_text, iter_unlabeled_texts
from newsbayes.training.recipes.news.scoring import (
    compute_acceptable_percentage,
    read_publisher_sets,
)

# With the HTTP protocol that `newsbayes serve` uses.
NEWSBAYES_APP = ("newsbayes.main:app", "--http", "newsbayes.api.protocol:Protocol")
PEER_APP = ("benchmarks.peers:create_app", "--factory")
PEER_DIRECTORY = Path("build/benchmarks")  # the peers' models take minutes to train, and are kept
ROUND_COUNT = 5
MENU = "首页 要闻 国内 国际 社会 财经 股票 科技 体育 娱乐 汽车 房产 教育 视频 专题 登录 注册 客户端"
DISCLAIMER = (
    "声明：以下内容由第三方提供，本网不保证其真实、完整，亦不构成任何买卖依据。读者应独立判断并自担风险，"
    "因使用本文造成的损失，本网及作者概不负责。未经许可，任何单位和个人不得以任何形式转载。"
)


def run_benchmark(data_directory: Path) -> None:
    train_peers(data_directory)
    compare_accuracy(data_directory)
    articles = read_articles(data_directory)
    compare_python_speed([article.joined for article in articles], read_headlines(data_directory))
    compare_http_speed(articles)


def train_peers(data_directory: Path) -> None:
    """Train the peers on the labeled texts of `news`, unless their models exist."""
    if (PEER_DIRECTORY / "fasttext.bin").exists():
        return
    classes, rows = (
        editor.map_labels_to_classes(data_directory),
        editor.read_training_rows(data_directory),
    )
    examples = [Example(clean_text(row), row["sections"][0]) for row in rows]
    others = iter_unlabeled_texts(data_directory, rows, 3000, 0)
    examples += [Example(text, classes[label]) for _, label, text in others if label in classes]
    random.Random(0).shuffle(examples)  # fastText learns in the order of its file
    PEER_DIRECTORY.mkdir(parents=True, exist_ok=True)
    peers.train_textbook(examples, PEER_DIRECTORY / "textbook.joblib")
    peers.train_fasttext(examples, PEER_DIRECTORY / "fasttext.bin")


def compare_accuracy(data_directory: Path) -> None:
    """Print each classifier's accuracy on the `dev` sets."""
    news = Classifier("news")
    others = [
        peers.load_peer(PEER_DIRECTORY / item, "rjieba")
        for item in ("textbook.joblib", "fasttext.bin")
    ]

    def score_models(texts: list[str], rows: list[data.Row]) -> list[float]:
        predictions = [[result.label for result in news.classify_many(texts)]]
        # The peers learned from normalised text, so they are given that.
        normalized_texts = [normalize_text(text) for text in texts]
        predictions += [
            [peers.get_best_label(predict(text)) for text in normalized_texts] for predict in others
        ]
        return [compute_acceptable_percentage(labels, rows) for labels in predictions]

    labeled_rows, rng = editor.read_editor_rows(data_directory, "dev"), random.Random(0)
    article_rows = [row for row in labeled_rows if len(row["text"]) >= 200]
    menus = [" | ".join(rng.choices(MENU.split(), k=150))[:600] for _ in article_rows]
    cases = {
        "Model-labelled: an acceptable section": (labeled_rows, [""] * len(labeled_rows)),
        "Its articles alone": (article_rows, [""] * len(article_rows)),
        "Those after 600 characters of menus": (article_rows, menus),
        "Those after a disclaimer": (article_rows, [2 * DISCLAIMER] * len(article_rows)),
    }
    table = []
    for name, (rows, openings) in cases.items():
        texts = [f"{a}\n{data.to_document(b).joined}" for a, b in zip(openings, rows, strict=True)]
        table.append([name, *score_models(texts, rows)])
    sets = read_publisher_sets(data_directory)
    for name in ("qq2018", "cna-traditional", "chinanews", "netease", "sogou", "thucnews"):
        rows = [{"sections": [item.label]} for item in sets[name]]
        table.append(
            [f"{name}: its own section", *score_models([item.text for item in sets[name]], rows)]
        )
    print_table("News accuracy, %", ["Texts", "newsbayes", "Textbook", "fastText"], table)


def compare_python_speed(articles: list[str], headlines: list[str]) -> None:
    """Print the CPU time per text of `classify_many` and of fastText with rjieba."""
    news, predict = Classifier("news"), peers.load_peer(PEER_DIRECTORY / "fasttext.bin", "rjieba")
    functions = [news.classify_many, lambda texts: [*map(predict, texts)]]
    rows = []
    for name, texts in (("Articles", articles), ("Headlines", headlines)):
        microseconds = [float("inf")] * len(functions)
        for _ in range(9):
            for index, function in enumerate(functions):
                start = time.process_time()
                function(texts)
                elapsed = 1e6 * (time.process_time() - start) / len(texts)
                microseconds[index] = min(microseconds[index], elapsed)
        rows.append([name, *microseconds, microseconds[1] / microseconds[0]])
    print_table("Microseconds a text in Python", ["Texts", "newsbayes", "fastText", "Ratio"], rows)


def compare_http_speed(texts: list[Document]) -> None:
    """Print each server's articles per second, start-up time and memory."""
    single_requests = [build_post("/classify", {"text": item.joined}) for item in texts]
    batch_requests = build_batch_posts("/classify/batch", [item.joined for item in texts], 100)

    def build_peer_environment(model: str, segmenter: str) -> dict[str, str]:
        return {"PEER_MODEL": str(PEER_DIRECTORY / model), "PEER_SEGMENTER": segmenter}

    # One process for large requests, so that every server has one core.
    launchers = {
        "newsbayes, `news`": run_server(*NEWSBAYES_APP, NEWSBAYES_HEAVY_PROCESSES="1"),
        "fastText, rjieba": run_server(
            *PEER_APP, **build_peer_environment("fasttext.bin", "rjieba")
        ),
        "fastText, jieba": run_server(*PEER_APP, **build_peer_environment("fasttext.bin", "jieba")),
        "Textbook": run_server(*PEER_APP, **build_peer_environment("textbook.joblib", "jieba")),
        "A FastAPI route that does nothing": run_server(*PEER_APP),
    }
    with ExitStack() as stack:
        servers = {name: stack.enter_context(launcher) for name, launcher in launchers.items()}
        rates: dict[str, list[list[float]]] = {name: [] for name in servers}
        # Interleaved, so that a slow period of the machine affects every server.
        for _ in range(ROUND_COUNT):
            for name, server in servers.items():
                loads = [
                    (single_requests, 32, 1),
                    (single_requests, 1, 1),
                    (batch_requests, 2, 100),
                ]
                rates[name].append(
                    [size * measure_request_rate(server, *load) for *load, size in loads]
                )
        rows = [
            [
                name,
                *map(median, zip(*rates[name], strict=True)),
                server.seconds_to_start,
                server.measure_megabytes(),
            ]
            for name, server in servers.items()
        ]
    header = ["Server", "32 connections", "1 connection", "Batches of 100", "Start, s", "MB"]
    print_table("Articles a second over HTTP, one worker", header, rows)
