"""BERT reranking: always with a tiny random model, and in CI with the real one."""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from scipy.special import erf, log_softmax, softmax

from newsbayes import InputError, ModelError, SpellChecker
from newsbayes.spelling.chinese.bert_scorer import load_bert

MISSPELLED = "我们因该提高工作效率。"
TOKENS = ["[UNK]", "[CLS]", "[SEP]", "[MASK]", "应", *MISSPELLED]
WIDTH, HEADS, LAYER = 32, 2, "bert.encoder.layer.0."


@pytest.fixture(scope="module")
def weights():
    rng = np.random.default_rng(0)
    sizes = {"word": len(TOKENS), "position": 128, "token_type": 2}
    shapes = {f"bert.embeddings.{k}_embeddings.weight": (n, WIDTH) for k, n in sizes.items()}
    shapes["cls.predictions.bias"] = len(TOKENS)
    normalized = [LAYER + "attention.output", LAYER + "output", "cls.predictions.transform"]
    for name in (
        *(f"{LAYER}attention.self.{part}" for part in ("query", "key", "value")),
        *(f"{prefix}.dense" for prefix in (*normalized, LAYER + "intermediate")),
    ):
        shapes |= {f"{name}.weight": (WIDTH, WIDTH), f"{name}.bias": WIDTH}
    for name in (*normalized, "bert.embeddings"):
        shapes |= {f"{name}.LayerNorm.weight": WIDTH, f"{name}.LayerNorm.bias": WIDTH}
    return {
        name: rng.normal("Norm.weight" in name, 0.2, shape).astype("f4")
        for name, shape in shapes.items()
    }


@pytest.fixture(scope="module")
def bert_directory(tmp_path_factory, weights):
    pytest.importorskip("newsbayes.spelling.chinese.bert")
    from safetensors.numpy import save_file

    bert_directory = tmp_path_factory.mktemp("bert")
    config = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": 1}
    (bert_directory / "config.json").write_text(json.dumps(config))
    (bert_directory / "vocab.txt").write_text("\n".join(TOKENS), "utf-8")
    save_file(weights, bert_directory / "model.safetensors")
    return bert_directory


def run_reference_bert(weights, ids):
    """Return BERT's log probabilities for `ids`, computed in NumPy without quantization."""

    def apply_dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def apply_layer_norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def apply_gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    words, positions, types = (
        weights[f"bert.embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    x = apply_layer_norm(words[ids] + positions[: len(ids)] + types[0], "bert.embeddings")
    parts = (apply_dense(x, f"{LAYER}attention.self.{name}") for name in ("query", "key", "value"))
    heads = zip(*(np.hsplit(part, HEADS) for part in parts), strict=True)
    attended = np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, axis=1) @ v for q, k, v in heads])
    x = apply_layer_norm(
        x + apply_dense(attended, LAYER + "attention.output.dense"), LAYER + "attention.output"
    )
    intermediate = apply_gelu(apply_dense(x, LAYER + "intermediate.dense"))
    x = apply_layer_norm(x + apply_dense(intermediate, LAYER + "output.dense"), LAYER + "output")
    x = apply_layer_norm(
        apply_gelu(apply_dense(x, "cls.predictions.transform.dense")), "cls.predictions.transform"
    )
    return log_softmax(x @ words.T + weights["cls.predictions.bias"], axis=1)


def test_graph_matches_reference_and_isolates_passages(bert_directory, weights):
    passages = [[1, 4, 5, 6, 2], [1, 9, 8, 7, 3, 10, 2]]
    expected = np.vstack([run_reference_bert(weights, ids) for ids in passages])
    assert (
        abs(load_bert(bert_directory).predict_tokens(passages, range(12)) - expected).mean() < 0.05
    )


def test_bert_runs_only_when_requested(bert_directory):
    checker, text = SpellChecker(thorough=bert_directory), f"GDP 2024 {MISSPELLED * 30}\n新闻发会"
    assert checker.check(text) == SpellChecker().check(text) != checker.check(text, thorough=True)
    assert checker.check("", thorough=True).corrections == []


WATCH_IMPORTS = """
import os, sys

SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}

class Watcher:
    def find_spec(name, *_):
        if name in SWITCHES and os.environ.get(SWITCHES[name]) != "1":
            sys.exit(f"{name} would start with telemetry")

sys.meta_path.insert(0, Watcher)
from newsbayes import SpellChecker
SpellChecker(thorough=sys.argv[1])
assert sys.modules["huggingface_hub"].constants.HF_HUB_DISABLE_TELEMETRY
"""


@pytest.mark.slow
def test_telemetry_is_off_before_its_libraries_start(bert_directory):
    unset = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    subprocess.run([sys.executable, "-c", WATCH_IMPORTS, bert_directory], env=unset, check=True)


class HubHandler(BaseHTTPRequestHandler):
    """Serves `server.files`, and closes the connection early if `server.is_truncating`."""

    def do_HEAD(self):
        self.server.paths.append(self.path)
        *_, revision, name = self.path.split("/")
        if name not in self.server.files:
            self.send_error(404)
            return b""
        content = self.server.files[name]
        self.send_response(200)
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        self.wfile.write(content[:10] if self.server.is_truncating else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(bert_directory, tmp_path, monkeypatch):
    """A hub on the loopback interface that serves the tiny model, whose checksums are pinned."""
    from huggingface_hub import hf_hub_download

    from newsbayes.spelling.chinese import bert

    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files = {path.name: path.read_bytes() for path in bert_directory.iterdir()}
        server.paths, server.is_truncating, server.revision = [], False, bert.HUB_REVISION
        for name, content in server.files.items():
            monkeypatch.setitem(bert.HUB_CHECKSUMS, name, hashlib.sha256(content).hexdigest())
        endpoint = f"http://127.0.0.1:{server.server_port}"
        download = partial(hf_hub_download, endpoint=endpoint, cache_dir=tmp_path, token=False)
        monkeypatch.setattr(bert, "hf_hub_download", download)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10)
        monkeypatch.setattr("time.sleep", lambda seconds: None)  # the client's retry delay
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.slow
def test_pinned_revision_is_downloaded_once(hub):
    assert list(load_bert().ids) == TOKENS
    assert {path.split("/")[-2] for path in hub.paths} == {hub.revision}
    hub.paths.clear()
    assert list(load_bert().ids) == TOKENS
    assert hub.paths == []


@pytest.mark.slow
def test_interrupted_download_raises_model_error_and_can_be_retried(hub):
    hub.is_truncating = True
    with pytest.raises(ModelError, match=r"download of config\.json .* failed"):
        load_bert()
    hub.is_truncating = False
    assert list(load_bert().ids) == TOKENS


@pytest.mark.slow
@pytest.mark.parametrize("name", ["config.json", "vocab.txt", "model.safetensors"])
def test_checksum_mismatch_is_refused_until_the_file_is_deleted(hub, name):
    content = hub.files[name]
    hub.files[name] = content[:-1] + b"?"
    with pytest.raises(ModelError, match=f"{name} .* SHA-256"):
        load_bert()
    hub.files[name] = content
    with pytest.raises(ModelError, match="Delete") as error:  # the cached copy is checked too
        load_bert()
    Path(re.search("Delete (.*) to download", str(error.value))[1]).unlink()
    assert list(load_bert().ids) == TOKENS


def test_probable_ineligible_edit_keeps_its_probability(bert_directory):
    checker = SpellChecker(thorough=bert_directory)
    for text in ("负责人示表", "这个问题值得我们们思考。", "新闻发会", "球队在接在厉"):
        assert checker.check(text, thorough=True) == checker.check(text)


def test_error_messages_name_the_fix(bert_directory, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="--thorough"):
        SpellChecker().check(MISSPELLED, thorough=True)
    with pytest.raises(ModelError, match="google-bert/bert-base-chinese"):
        SpellChecker(thorough=tmp_path)
    monkeypatch.delitem(sys.modules, "newsbayes.spelling.chinese.bert")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ModelError, match=r"onnxruntime.*\[thorough\]"):
        SpellChecker(thorough=bert_directory)


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("CI"), reason="it downloads 410 MB")
def test_real_model_corrects_more_and_protects_names():
    checker = SpellChecker(thorough=True)
    borderline = "大家在会上热烈的讨论。"
    assert checker.check(borderline).corrected == borderline
    assert checker.check(borderline, thorough=True).corrected == "大家在会上热烈地讨论。"
    assert checker.check("球队在接在厉", thorough=True).corrected == "球队再接再厉"
    for text in ("患者李宗圣、王力红到院就诊", "据泰媒报道，曼谷昨天发生火灾。", "甲骨文考释"):
        assert checker.check(text, thorough=True).corrected == text
    assert checker.check("老是丢三落四怎么办？", thorough=True).corrections == []
    for original, expected in [("负责人示表", "负责人表示"), ("我们的的目标", "我们的目标")]:
        assert checker.check(original, thorough=True).corrected == expected
