"""Prints the compiled functions that serving needs and `newsbayes compile` has not prepared.

It runs in a process of its own, where no other test has loaded any.
"""

import gc
import sys

from numba.core.dispatcher import Dispatcher

from newsbayes import Document, draw_cloud
from newsbayes.api.registry import ModelRegistry
from newsbayes.api.settings import read_settings
from newsbayes.cli.compiling import compile

STORY = "央行宣布降息，股市 应声大涨。李明在《华夏时报》上说，我们因该提高效率，显著的的成绩。"
TEXTS = [
    Document(""),
    Document("。"),
    Document("大涨 停牌", "A股"),
    Document("I recieve the the featrue at example.com, and dont no it. Zhang Wei's inter-\nnet"),
    Document(f"<p>{STORY * 40}</p>&amp;這裡穿著", STORY),
]


def list_overloads():
    functions = [
        function for function in gc.get_objects() if type(function).__name__ == "_EntryDispatcher"
    ]
    assert functions and all(isinstance(function, Dispatcher) for function in functions)
    return {
        (function.__name__, str(types)) for function in functions for types in function.signatures
    }


def call_all_engines(registry):
    for classifier in registry.classifiers.values():
        classifier.classify_many(TEXTS, explain=True)
        classifier.update(1, Document("小麦丰收"), ["农业"])
        classifier.classify_many(TEXTS)
    for method in ("phrases", "tfidf"):
        registry.extractor.extract_many(TEXTS, method=method)
        registry.extractor.extract_many(TEXTS, method=method, stop_words=["央行"])
    draw_cloud(registry.extractor.weigh_corpus(TEXTS))
    registry.checker.check_many(TEXTS)
    registry.checker.check_many(TEXTS, ignore=["因该", "featrue"], threshold=0.1)


if __name__ == "__main__":
    compile()
    prepared = list_overloads()
    call_all_engines(ModelRegistry(read_settings()))
    sys.stdout.writelines(
        f"{name} {types}\n" for name, types in sorted(list_overloads() - prepared)
    )
