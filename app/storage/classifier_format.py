"""The stored form of a classifier: its manifest keys, array names and migrations, both ways."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsbayes.errors import ModelError
from newsbayes.numeric.arrays import Arrays, Floats, as_read_only
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.numeric.hash_table import HashTable
from newsbayes.storage.model_directory import SavedModel, load_bundled_vectors

KIND = "classifier"
PIPELINE_FILE = "pipeline.joblib"

_REGRESSION_PREFIX = "regression_"
_SEEDS_FORMAT = 3  # a reader of format 2 would ignore the key `seeds`, and must refuse the model
_OPTIONAL_KEYS = ("filter", "descriptions")
# Format 1 had no word vectors, multi-label models, quantized weights or early exit. The defaults
# of `features` and `calibration` cover the first two, and these keys the others.
_FORMAT_1_DEFAULTS: dict[str, Any] = {"unit": 1.0, "reading": {}}


class StoredLinear(NamedTuple):
    """A linear model: `scores = x @ weights * unit + intercept`."""

    weights: NDArray[Any]  # shape (term_count, output_count); float32, or int8 if quantized
    intercept: Floats  # shape (output_count,)
    unit: float


class StoredRegression(NamedTuple):
    """The logistic regression, and the word vectors from which its embedding is computed."""

    terms: StoredLinear
    embedding: Floats  # shape (dimension_count, class_count)
    word_vectors: WordVectors


class Whitening(NamedTuple):
    """The transform `(embedding - center) @ matrix`, fitted to the training corpus."""

    center: Floats  # shape (dimension_count,)
    matrix: Floats  # shape (dimension_count, dimension_count)


@dataclass(frozen=True, kw_only=True)
class ClassifierMetadata:
    """What a model directory holds besides the parameters that compute probabilities."""

    algorithm: str
    settings: Mapping[str, Any]  # the algorithm's hyperparameter and the vocabulary's limits
    whitening: Whitening | None = None
    text_count: int = 0
    class_sizes: Mapping[str, int] | None = None
    scores: dict[str, Any] | None = None
    filter: str | None = None  # the name of a bundled model that rejects other kinds of text
    descriptions: dict[str, Any] | None = None  # by class


@dataclass(frozen=True, kw_only=True)
class StoredClassifier:
    """A classifier as arrays and JSON values, independent of the format version."""

    classes: tuple[str, ...]
    features: Mapping[str, Any]
    weighting: str
    vocabulary: HashTable
    idf: Floats  # shape (term_count,)
    scorer: StoredLinear
    regression: StoredRegression | None
    calibration: Mapping[str, Any]
    early_exit: Mapping[str, Any]
    metadata: ClassifierMetadata
    seeds: Mapping[str, Any] | None = None  # the weights of seed word matches


def decode_classifier(saved: SavedModel) -> StoredClassifier:
    """Read the classifier in an opened model directory of any format version.

    Raises ModelError if it refers to the bundled word vectors of another release.
    """
    manifest = saved.manifest
    if manifest["format"] == 1:
        manifest = _FORMAT_1_DEFAULTS | manifest
    arrays = saved.arrays
    if "shared_vectors" in manifest:
        if manifest["shared_vectors"] != load_bundled_vectors().checksum:
            raise ModelError(f"{saved.name} needs the word vectors of its own release. Rebuild it.")
        arrays = arrays | load_bundled_vectors().arrays
    return decode_contents(manifest, arrays)


def decode_contents(manifest: Mapping[str, Any], arrays: Arrays) -> StoredClassifier:
    """Invert `encode_classifier`. The arrays of the result are read-only."""
    arrays = {name: as_read_only(np.asarray(array)) for name, array in arrays.items()}

    def decode_linear(prefix: str) -> StoredLinear:
        intercept = arrays[f"{prefix}intercept"].astype(float)
        return StoredLinear(arrays[f"{prefix}weights"], intercept, manifest[f"{prefix}unit"])

    regression = None
    if manifest["features"].get("word_vectors"):
        regression = StoredRegression(
            decode_linear(_REGRESSION_PREFIX),
            arrays["regression_embedding"],
            WordVectors.from_arrays(arrays),
        )
    data = manifest.get("data", {})
    metadata = ClassifierMetadata(
        algorithm=manifest["algorithm"],
        settings=manifest["settings"],
        whitening=Whitening(arrays["centre"], arrays["whitening"]) if "centre" in arrays else None,
        text_count=data.get("texts", 0),
        class_sizes=data.get("classes"),
        scores=manifest.get("scores"),
        **{key: manifest.get(key) for key in _OPTIONAL_KEYS},
    )
    return StoredClassifier(
        classes=tuple(manifest["classes"]),
        # In format 1, the normalizer's version is only at the top level of the manifest.
        features={"normaliser": manifest.get("normaliser")} | manifest["features"],
        weighting=manifest["weighting"],
        vocabulary=HashTable.from_arrays("vocabulary", arrays),
        idf=arrays["idf"],
        scorer=decode_linear(""),
        regression=regression,
        calibration=manifest["calibration"],
        early_exit=manifest["reading"],
        metadata=metadata,
        seeds=manifest.get("seeds"),
    )


def encode_classifier(
    stored: StoredClassifier, *, share_vectors: bool = False
) -> tuple[dict[str, Any], Arrays]:
    """Return the manifest and the named arrays of `stored`, in the oldest format that holds them.

    By default the arrays include the word vectors, so that the model does not depend on this
    release. With `share_vectors`, the manifest refers to the bundled ones by checksum.
    """
    metadata = stored.metadata
    manifest: dict[str, Any] = {
        "classes": stored.classes,
        "features": stored.features,
        "weighting": stored.weighting,
        "calibration": stored.calibration,
        "reading": stored.early_exit,
        "algorithm": metadata.algorithm,
        "settings": metadata.settings,
        "data": {"texts": metadata.text_count, "classes": metadata.class_sizes},
        "scores": metadata.scores,
    }
    manifest |= {key: value for key in _OPTIONAL_KEYS if (value := getattr(metadata, key))}
    if stored.seeds:
        manifest |= {"format": _SEEDS_FORMAT, "seeds": stored.seeds}
    arrays = {"idf": stored.idf} | stored.vocabulary.to_arrays("vocabulary")

    def encode_linear(prefix: str, linear: StoredLinear) -> None:
        arrays[f"{prefix}weights"], arrays[f"{prefix}intercept"], manifest[f"{prefix}unit"] = linear

    encode_linear("", stored.scorer)
    if metadata.whitening:
        arrays["centre"], arrays["whitening"] = metadata.whitening
    if stored.regression:
        encode_linear(_REGRESSION_PREFIX, stored.regression.terms)
        arrays["regression_embedding"] = stored.regression.embedding
        if share_vectors:
            manifest["shared_vectors"] = load_bundled_vectors().checksum
        else:
            arrays |= stored.regression.word_vectors.to_arrays()
    return manifest, arrays


def quantize_weights(stored: StoredClassifier) -> StoredClassifier:
    """Return a copy of `stored` whose term weights take one byte each."""

    def quantize_linear(linear: StoredLinear) -> StoredLinear:
        step = float(np.abs(linear.weights).max()) / 127 or 1.0
        weights = (linear.weights / step).round().astype(np.int8)
        return StoredLinear(weights, linear.intercept, step * linear.unit)

    if regression := stored.regression:
        regression = regression._replace(terms=quantize_linear(regression.terms))
    return replace(stored, scorer=quantize_linear(stored.scorer), regression=regression)
