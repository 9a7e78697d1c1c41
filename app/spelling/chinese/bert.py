"""BERT's masked language model on ONNX Runtime, with 8-bit weights.

The hub has this model only as PyTorch weights, so its ONNX graph is built here. That takes a few
seconds at startup, and avoids a dependency of several gigabytes.
"""

import json
import os
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

# Both libraries report on their use unless these are set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open

from newsbayes.errors import ModelError
from newsbayes.numeric.arrays import Floats
from newsbayes.storage.model_directory import compute_file_checksum

HUB_NAME = "google-bert/bert-base-chinese"
HUB_REVISION = "8f23c25b06e129b6c986331a13d8d025a92cf0ea"
# The SHA-256 of each file at that revision.
HUB_CHECKSUMS = {
    "config.json": "88af762cfb15fa9ce183c84dcbfdc9d635196ba635dfe81f265fdd21d67f4c4c",
    "vocab.txt": "45bbac6b341c319adc98a532532882e91a9cefc0329aa57bac9ae761c27b291c",
    "model.safetensors": "3404a1ffd8da507042e8161013ba2a4fc49858b4e3f8fbf5ce5724f94883aec3",
}
_MANUAL_DOWNLOAD = (
    f"To install it by hand, download {', '.join(HUB_CHECKSUMS)} of {HUB_NAME} into a directory, "
    "and pass that directory as --thorough-model or thorough=."
)
_RUNTIME_DOMAIN = "com.microsoft"  # the domain of ONNX Runtime's own operators


class Bert:
    """A BERT model. `ids` maps each token of its vocabulary to its id."""

    def __init__(self, directory: str | PathLike[str] | None = None) -> None:
        """Load the model from `directory`, or by default from the Hugging Face hub or its cache."""
        config_path, vocabulary_path, weights_path = (
            Path(directory, name).expanduser() if directory else _fetch_hub_file(name)
            for name in HUB_CHECKSUMS
        )
        try:
            lines = vocabulary_path.read_text("utf-8").split("\n")
            with safe_open(weights_path, "np") as tensors:
                graph = _GraphBuilder(tensors).build_model(json.loads(config_path.read_bytes()))
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise ModelError(
                f"Cannot load BERT from {directory or HUB_NAME}: {error}. {_MANUAL_DOWNLOAD}"
            ) from None
        self.ids = {token: index for index, token in enumerate(lines)}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def predict_tokens(
        self, passages: Sequence[Sequence[int]], target_indices: Sequence[int]
    ) -> Floats:
        """Return log probabilities with shape (len(target_indices), vocabulary_size).

        `passages` are lists of token ids, and `target_indices` index their concatenation. No
        passage attends to another.
        """
        passage_indices = np.repeat(range(len(passages)), [*map(len, passages)])
        inputs = {
            "ids": np.concatenate(passages, dtype=np.int64),
            "positions": np.arange(len(passage_indices))
            - passage_indices.searchsorted(passage_indices),
            "mask": np.where(passage_indices[:, None] == passage_indices, 0, -1e4).astype(
                np.float32
            ),
            "target_indices": np.array(target_indices, dtype=np.int64),
        }
        return np.asarray(self._session.run(None, inputs)[0])


def _fetch_hub_file(name: str) -> Path:
    """Return the verified file `name` of `HUB_REVISION`, downloading it unless it is cached.

    Because the revision is a commit hash, the client makes no request for a cached file.
    """
    try:
        path = Path(hf_hub_download(HUB_NAME, name, revision=HUB_REVISION))
        checksum = compute_file_checksum(path)
    # The client lets its HTTP library's exceptions through, and that library varies by version.
    except Exception as error:
        raise ModelError(
            f"The download of {name} of {HUB_NAME} failed ({type(error).__name__}: {error}). "
            f"Check the network and try again, or set HF_ENDPOINT to a mirror. {_MANUAL_DOWNLOAD}"
        ) from None
    if checksum != HUB_CHECKSUMS[name]:
        raise ModelError(
            f"{name} of {HUB_NAME} has the SHA-256 {checksum}, expected {HUB_CHECKSUMS[name]}. "
            f"Delete {path.resolve()} to download it again."
        )
    return path


class _GraphBuilder:
    """Builds the ONNX graph. Each `_add_*` method adds nodes and returns its output's name."""

    def __init__(self, tensors: Any) -> None:
        self._tensors = tensors
        self._model = onnx.helper.make_model(
            onnx.GraphProto(name="bert"),
            ir_version=9,
            opset_imports=[
                onnx.helper.make_opsetid(*opset) for opset in [("", 17), (_RUNTIME_DOMAIN, 1)]
            ],
        )

    def build_model(self, config: dict[str, Any]) -> bytes:
        """Return the serialized ONNX model for the Transformers configuration `config`."""
        words = self._read_tensor("bert.embeddings.word_embeddings.weight")
        positions = self._read_tensor("bert.embeddings.position_embeddings.weight")
        positions += self._read_tensor("bert.embeddings.token_type_embeddings.weight")[0]
        state = self._add_node("Gather", words.astype(np.float16), "ids")
        state = self._add_node("Cast", state, to=onnx.TensorProto.FLOAT)
        state = self._add_node("Add", state, self._add_node("Gather", positions, "positions"))
        state = self._add_layer_norm(state, "bert.embeddings")
        for layer in range(config["num_hidden_layers"]):
            name = f"bert.encoder.layer.{layer}"
            attended = self._add_attention(state, name, config)
            if layer == config["num_hidden_layers"] - 1:  # later nodes are position-wise
                state, attended = (
                    self._add_node("Gather", tensor, "target_indices")
                    for tensor in (state, attended)
                )
            state = self._add_residual(state, attended, f"{name}.attention.output")
            intermediate = self._add_gelu(self._add_dense(state, f"{name}.intermediate.dense"))
            state = self._add_residual(state, intermediate, f"{name}.output")
        state = self._add_dense(state, "cls.predictions.transform.dense")
        state = self._add_layer_norm(self._add_gelu(state), "cls.predictions.transform")
        logits = self._add_matmul(state, words, self._read_tensor("cls.predictions.bias"))
        output = self._add_node("LogSoftmax", logits)

        graph, make_value_info = self._model.graph, onnx.helper.make_tensor_value_info
        for name in ("ids", "positions", "target_indices"):
            graph.input.append(make_value_info(name, onnx.TensorProto.INT64, [None]))
        graph.input.append(make_value_info("mask", onnx.TensorProto.FLOAT, [None, None]))
        graph.output.append(make_value_info(output, onnx.TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())

    def _add_attention(self, state: str, name: str, config: dict[str, Any]) -> str:
        """Add the multi-head self-attention of the layer `name`."""
        hidden_size, head_count = config["hidden_size"], config["num_attention_heads"]

        def project_heads(part: str, order: list[int]) -> str:
            projected = self._add_dense(state, f"{name}.attention.self.{part}")
            split = self._add_node(
                "Reshape", projected, np.array([-1, head_count, hidden_size // head_count], "i8")
            )
            return self._add_node("Transpose", split, perm=order)

        scores = self._add_node(
            "MatMul", project_heads("query", [1, 0, 2]), project_heads("key", [1, 2, 0])
        )
        scores = self._add_node(
            "Mul", scores, np.array((hidden_size // head_count) ** -0.5, np.float32)
        )
        attention = self._add_node("Softmax", self._add_node("Add", scores, "mask"))
        attended = self._add_node("MatMul", attention, project_heads("value", [1, 0, 2]))
        attended = self._add_node("Transpose", attended, perm=[1, 0, 2])
        return self._add_node("Reshape", attended, np.array([-1, hidden_size], "i8"))

    def _add_residual(self, state: str, update: str, name: str) -> str:
        """Add a dense layer over `update`, a residual connection and layer normalization."""
        return self._add_layer_norm(
            self._add_node("Add", state, self._add_dense(update, f"{name}.dense")), name
        )

    def _add_layer_norm(self, state: str, name: str) -> str:
        # The hub's file has the old names, and one that Transformers saved has the new.
        is_old = f"{name}.LayerNorm.gamma" in self._tensors.keys()  # noqa: SIM118
        parts = ("gamma", "beta") if is_old else ("weight", "bias")
        scale, bias = (self._read_tensor(f"{name}.LayerNorm.{part}") for part in parts)
        return self._add_node("LayerNormalization", state, scale, bias, epsilon=1e-12)

    def _add_gelu(self, state: str) -> str:
        return self._add_node("Gelu", state, domain=_RUNTIME_DOMAIN)

    def _add_dense(self, state: str, name: str) -> str:
        return self._add_matmul(
            state, self._read_tensor(f"{name}.weight"), self._read_tensor(f"{name}.bias")
        )

    def _add_matmul(self, state: str, weights: Floats, bias: Floats) -> str:
        """Add `state @ weights.T + bias`, with both factors quantized to 8 bits."""
        # One bit is left unused, as processors without VNNI would overflow on pairs of products.
        scales = abs(weights).max(axis=1) / 63 + 1e-12
        quantized = np.round(weights / scales[:, None]).astype(np.int8).T
        inputs = state, quantized, scales, "", bias
        return self._add_node("DynamicQuantizeMatMul", *inputs, domain=_RUNTIME_DOMAIN)

    def _read_tensor(self, name: str) -> Floats:
        return np.asarray(self._tensors.get_tensor(name), dtype=np.float32)

    def _add_node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add one node. Each of `inputs` is a name, or an array that becomes a constant."""
        graph, names = self._model.graph, []
        for operand in inputs:
            names.append(
                operand if isinstance(operand, str) else f"constant{len(graph.initializer)}"
            )
            if not isinstance(operand, str):
                graph.initializer.append(onnx.numpy_helper.from_array(operand, names[-1]))
        output = f"{operator}{len(graph.node)}"
        graph.node.append(onnx.helper.make_node(operator, names, [output], **attributes))
        return output
