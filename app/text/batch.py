"""A batch of documents, normalized once and segmented once for all engines."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from newsbayes.text.document import Document, as_documents, iter_batches
from newsbayes.text.normalization import VERSION, AlignedBatch, align_texts
from newsbayes.text.segmentation import Segmenter
from newsbayes.text.tokens import TokenBatch

# Large enough to amortize the cost of a call, and small enough to stay in the CPU's caches.
BATCH_CHARACTERS = 32_768


class PreparedBatch:
    """Documents and what the engines derive from them, each part computed on first use.

    Attributes:
        documents: The documents, in order. One text is a batch of one.
        shared: Intermediate results that an engine leaves for other engines, under its own key.
    """

    __slots__ = ("_alignments", "_tokens", "documents", "shared")

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.shared: dict[object, Any] = {}
        self._alignments: dict[int, AlignedBatch] = {}
        self._tokens: dict[tuple[Segmenter, str], TokenBatch] = {}

    def __len__(self) -> int:
        return len(self.documents)

    def get_alignment(self, version: int = VERSION) -> AlignedBatch:
        """Return each document's title and text, joined and normalized by normalizer `version`."""
        if version not in self._alignments:
            texts = [document.joined for document in self.documents]
            self._alignments[version] = align_texts(texts, version)
        return self._alignments[version]

    def get_tokens(self, segmenter: Segmenter, digit_mask: str = "") -> TokenBatch:
        """Return the texts as `segmenter` splits them. The letter `digit_mask` is read as 0."""
        key = segmenter, digit_mask
        if key not in self._tokens:
            aligned = self.get_alignment(segmenter.version)
            codes = aligned.codes
            if digit_mask:
                codes = codes.copy()
                codes[codes == ord(digit_mask)] = ord("0")
            self._tokens[key] = TokenBatch(codes, aligned.offsets, segmenter)
        return self._tokens[key]


def prepare_batches(
    texts: Iterable[str | Document], character_count: int = BATCH_CHARACTERS
) -> Iterator[PreparedBatch]:
    """Yield `texts` in order, in batches of about `character_count` characters."""
    return map(PreparedBatch, iter_batches(as_documents(texts), _get_length, character_count))


def _get_length(document: Document) -> int:
    return len(document.text) + len(document.title or "")
