"""The peer classifiers, fastText and a textbook scikit-learn pipeline, and a server for them."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import jieba
import joblib
import rjieba
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from newsbayes.training.corpus import Example

Predict = Callable[[str], dict[str, float]]
SEGMENTERS: dict[str, Callable[[str], list[str]]] = {"jieba": jieba.lcut, "rjieba": rjieba.cut}

jieba.setLogLevel("ERROR")


def join_tokens(text: str, segmenter: str = "rjieba") -> str:
    """Return the tokens of `text` on one line, separated by spaces."""
    return " ".join(SEGMENTERS[segmenter](text)).replace("\n", " ")


def train_textbook(examples: Sequence[Example], path: Path) -> None:
    """Train TF-IDF and MultinomialNB on `examples` and save the pipeline at `path`."""
    # rjieba gives the same tokens, and saves minutes that are not being measured.
    pipeline = make_pipeline(TfidfVectorizer(max_features=4000), MultinomialNB())
    pipeline.fit(
        [join_tokens(example.text) for example in examples], [example.label for example in examples]
    )
    joblib.dump(pipeline, path)


def train_fasttext(examples: Iterable[Example], path: Path) -> None:
    """Segment `examples` with rjieba, train fastText on them and save the model at `path`."""
    import fasttext  # it needs a compiler, so only the `benchmarks` extra installs it

    corpus = path.with_suffix(".txt")
    with corpus.open("w", encoding="utf-8") as file:
        file.writelines(
            f"__label__{example.label} {join_tokens(example.text)}\n" for example in examples
        )
    # With few threads, fastText 0.9.3 leaves part of its matrix uninitialised and stops on NaN.
    fasttext.train_supervised(str(corpus), epoch=25, lr=0.5, thread=12, verbose=0).save_model(
        str(path)
    )


def load_peer(path: Path, segmenter: str) -> Predict:
    """Return a function from a text to every class's probability under the model at `path`."""
    if path.suffix == ".joblib":
        pipeline = joblib.load(path)
        classes = pipeline.classes_.tolist()
        return lambda text: dict(
            zip(
                classes,
                pipeline.predict_proba([join_tokens(text, segmenter)])[0].tolist(),
                strict=True,
            )
        )
    import fasttext

    # The Python wrapper of this binding fails under NumPy 2.
    predict = fasttext.load_model(str(path)).f.predict
    return lambda text: {
        label.removeprefix("__label__"): probability
        for probability, label in predict(join_tokens(text, segmenter) + "\n", -1, 0.0, "strict")
    }


def get_best_label(probabilities: dict[str, float]) -> str:
    """Return the most probable class."""
    return max(probabilities, key=probabilities.__getitem__)


class TextRequest(BaseModel):
    text: str


class BatchRequest(BaseModel):
    items: list[TextRequest]


def create_app() -> FastAPI:
    """Serve PEER_MODEL. Without that variable the routes do nothing, to measure FastAPI itself."""
    path = os.environ.get("PEER_MODEL")
    predict = load_peer(Path(path), os.environ["PEER_SEGMENTER"]) if path else lambda _: {"": 1.0}
    predict("预热")
    app = FastAPI()

    def build_reply(text: str) -> dict[str, Any]:
        probabilities = predict(text)
        return {"label": get_best_label(probabilities), "probabilities": probabilities}

    @app.post("/classify")
    async def classify(request: TextRequest) -> dict[str, Any]:
        return build_reply(request.text)

    @app.post("/classify/batch")
    async def classify_batch(request: BatchRequest) -> dict[str, Any]:
        return {"results": [build_reply(item.text) for item in request.items]}

    return app
