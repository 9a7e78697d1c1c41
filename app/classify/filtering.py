"""The news filter: a binary classifier whose first class is Chinese news."""

import numpy as np

from newsbayes.classify.model import ClassifierModel
from newsbayes.classify.terms import count_kind
from newsbayes.numeric.arrays import Codes, Floats, Ints, Mask
from newsbayes.numeric.jit import jit_in_place
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.characters import CHARACTER_KINDS, HAN
from newsbayes.text.tokens import TEXT

# The threshold is low, as a headline without a label is a worse error than a chat message with one.
_NEWS_THRESHOLD = 0.15
_RETRY_LENGTH = 2000
# A text is exempt if it is classified with this confidence and its lead is mostly Chinese.
_EXEMPT_CONFIDENCE, _EXEMPT_LEAD_LENGTH, _EXEMPT_HAN_FRACTION = 0.85, 250, 0.6


def find_non_news(
    news_filter: ClassifierModel, batch: PreparedBatch, spans: Ints, confidences: Floats
) -> Ints:
    """Return the indices of the texts of `batch` that are not Chinese news.

    `spans` and `confidences` hold each text's deciding span and its label's probability under the
    classifier that asks. The filter has that classifier's features, so it reuses the spans' terms.
    A text that fails on its span is tried again on its first _RETRY_LENGTH characters.
    """
    tokens, is_selected = news_filter.terms.get_tokens(batch), np.empty(len(spans), bool)
    _select_texts(tokens.codes, tokens.offsets, confidences, CHARACTER_KINDS, is_selected)
    texts = _find_failures(news_filter, batch, spans.compress(is_selected, axis=0))
    if len(texts):
        texts = _find_failures(news_filter, batch, tokens.find_leads(_RETRY_LENGTH, texts))
    return texts


def _find_failures(news_filter: ClassifierModel, batch: PreparedBatch, spans: Ints) -> Ints:
    """Return the text index of each of `spans` that the filter does not accept."""
    if not len(spans):
        return spans[:, TEXT]
    _, probabilities, has_known_terms = news_filter.predict_spans(batch, spans)
    return spans[:, TEXT][probabilities[:, 0] * has_known_terms <= _NEWS_THRESHOLD]


@jit_in_place
def _select_texts(
    codes: Codes, offsets: Ints, confidences: Floats, kinds: Ints, is_selected: Mask
) -> None:
    """Write whether each text needs the filter to `is_selected`."""
    for text in range(len(confidences)):
        lead = codes[offsets[text] : min(offsets[text] + _EXEMPT_LEAD_LENGTH, offsets[text + 1])]
        is_selected[text] = not (
            confidences[text] > _EXEMPT_CONFIDENCE
            and count_kind(lead, kinds, HAN) > _EXEMPT_HAN_FRACTION * _EXEMPT_LEAD_LENGTH
        )
