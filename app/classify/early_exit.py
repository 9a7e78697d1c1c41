"""Early exit: classify a long text by its lead, and read further only while confidence is low."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Codes, Floats, Ints, Mask
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.storage.manifest_settings import ManifestSettings
from newsbayes.text.tokens import END, START, TEXT, TokenBatch, find_clause_end

_PROSE_MARKS = tuple(map(ord, ",。;!?"))
# Lengths in Chinese characters. Between two prose marks, prose has a clause of moderate length,
# and a navigation menu has either one short item or very many.
_MAX_ITEM_LENGTH, _MAX_CLAUSE_LENGTH, _MIN_MENU_LENGTH = 4, 22, 60
_FIRST_CLAUSE_LENGTH = 16  # the end of a menu's last run is the title or the body's first words
_MIN_BODY_LENGTH, _MAX_BODY_OFFSET = 40, 5000

# The columns of a text's progress, and the values of its _STEP: which span is being scored.
_BODY_START, _STOP_INDEX, _STEP, _HAS_SAMPLE = range(4)
_LEAD, _SAMPLE, _TAIL, _DONE = range(4)


class Predictions(NamedTuple):
    """A classifier's output for some spans of a batch."""

    spans: Ints  # shape (span_count, 3), with the columns TEXT, START and END
    probabilities: Floats  # shape (span_count, class_count)
    has_known_terms: Mask  # where it is false, the probabilities are the priors


@dataclass(frozen=True, slots=True, kw_only=True)
class EarlyExitPolicy(ManifestSettings):
    """Decides how much of each text is scored. The field names are those of the manifest.

    A lead may be a disclaimer, so a sample from the last third of the text must support its label.

    Attributes:
        stops: The lead lengths to try, in characters after any menu. If empty, all text is scored.
        sure: The confidence at which a lead is accepted, if the sample supports it.
        certain: The confidence at which a lead is accepted without the sample.
        suspect: The indices of classes that always need the sample, as disclaimers resemble them.
        sample: The length of the sample, in characters.
        support: The minimum probability that the sample must give the lead's label.
        suspect_support: The same minimum for a class in `suspect`.
    """

    stops: tuple[int, ...] = ()
    sure: float = 1.0
    certain: float = 2.0
    suspect: tuple[int, ...] = ()
    sample: int = 60
    support: float = 0.15
    suspect_support: float = 0.15

    def predict_texts(
        self, tokens: TokenBatch, predict_spans: Callable[[Ints], Predictions], multi_label: bool
    ) -> Predictions:
        """Return a prediction for each text of `tokens`, with the span that decided it.

        `predict_spans` is called once per round, with one span for each text that is undecided.
        """
        if not self.stops:
            return predict_spans(tokens.find_leads())
        stops = _to_array(self.stops)
        spans, progress, has_long_text = _start_texts(tokens.codes, tokens.offsets, stops)
        latest = result = predict_spans(spans)
        if has_long_text:
            rules = stops, *_to_arrays(self, result.probabilities.shape[1]), multi_label
            state = tokens.codes, tokens.offsets, progress, np.empty_like(result.probabilities)
            while len(spans := _advance_texts(*rules, *state, *result, *latest)):
                latest = predict_spans(spans)
        return result


@lru_cache(maxsize=64)
def _to_array(stops: tuple[int, ...]) -> Ints:
    return np.array(stops, np.int64)


@lru_cache(maxsize=64)
def _to_arrays(policy: EarlyExitPolicy, class_count: int) -> tuple[Floats, Floats, Floats, int]:
    """Return each class's `sure`, `certain` and `support` thresholds, and the sample length."""
    is_suspect = np.isin(np.arange(class_count), policy.suspect)
    return (
        np.full(class_count, float(policy.sure)),
        np.where(is_suspect, np.inf, policy.certain),
        np.where(is_suspect, policy.suspect_support, policy.support).astype(float),
        policy.sample,
    )


@jit
def _start_texts(codes: Codes, offsets: Ints, stops: Ints) -> tuple[Ints, Ints, bool]:
    """Return each text's first span and progress, and whether any text may need another round."""
    spans = np.empty((len(offsets) - 1, 3), np.int64)
    progress, has_long_text = np.zeros((len(spans), 4), np.int64), False
    for text in range(len(spans)):
        end = offsets[text + 1]
        start = _find_body_start(codes, offsets[text], end)
        is_long = _is_worth_stopping(stops[0], end - start)
        has_long_text |= is_long
        progress[text, _BODY_START], progress[text, _STEP] = start, _LEAD if is_long else _DONE
        spans[text, TEXT], spans[text, START] = text, start
        spans[text, END] = _find_lead_end(codes, start, end, stops, 0)
    return spans, progress, has_long_text


@jit
def _advance_texts(
    stops: Ints,
    sure: Floats,
    certain: Floats,
    support: Floats,
    sample_length: int,
    multi_label: bool,
    codes: Codes,
    offsets: Ints,
    progress: Ints,
    sample_probabilities: Floats,
    spans: Ints,
    probabilities: Floats,
    has_known_terms: Mask,
    latest_spans: Ints,
    latest_probabilities: Floats,
    latest_has_known_terms: Mask,
) -> Ints:
    """Record the latest round's predictions, and return the spans of the next round.

    `spans`, `probabilities` and `has_known_terms` hold each text's current result, and are updated.
    """
    next_spans, span_count = np.empty((len(latest_spans), 3), np.int64), 0
    for row in range(len(latest_spans)):
        text = latest_spans[row, TEXT]
        state, latest, current = progress[text], latest_probabilities[row], probabilities[text]
        step, body_start, body_end = state[_STEP], state[_BODY_START], offsets[text + 1]
        if step == _SAMPLE:
            _copy_row(latest, sample_probabilities[text])
            state[_HAS_SAMPLE] = 1
        elif step == _LEAD or (step == _TAIL and _is_more_confident(latest, current)):
            _copy_row(latest, current)
            spans[text, START], spans[text, END] = latest_spans[row, START], latest_spans[row, END]
            has_known_terms[text] = latest_has_known_terms[row]
        if step >= _TAIL:
            continue

        label = _find_argmax(current)
        confidence = _compute_min_confidence(current) if multi_label else current[label]
        is_whole_body = spans[text, END] == body_end
        needs_sample = confidence >= sure[label] or is_whole_body
        if confidence >= certain[label]:
            continue
        if needs_sample and not state[_HAS_SAMPLE]:
            start = find_clause_end(codes, (body_start + 2 * body_end) // 3, body_end)
            state[_STEP], end = _SAMPLE, find_clause_end(codes, start + sample_length, body_end)
        elif needs_sample and sample_probabilities[text, label] >= support[label]:
            continue
        elif not is_whole_body:
            state[_STEP], state[_STOP_INDEX] = _LEAD, state[_STOP_INDEX] + 1
            start = body_start
            end = _find_lead_end(codes, body_start, body_end, stops, state[_STOP_INDEX])
        elif multi_label:
            continue
        else:  # an opening about another subject may have decided the whole body
            start = find_clause_end(codes, (2 * body_start + body_end) // 3, body_end)
            state[_STEP], end = _TAIL, body_end
        next_spans[span_count, TEXT] = text
        next_spans[span_count, START], next_spans[span_count, END] = start, end
        span_count += 1
    return next_spans[:span_count]


@jit_in_place
def _is_worth_stopping(stop: int, body_length: int) -> bool:
    """Return whether a lead of `stop` characters saves more than the sample costs."""
    return 3 * stop < 2 * body_length


@jit_in_place
def _find_lead_end(codes: Codes, start: int, end: int, stops: Ints, stop_index: int) -> int:
    """Return where the lead for `stops[stop_index]` ends in the body from `start` to `end`."""
    if stop_index < len(stops) and _is_worth_stopping(stops[stop_index], end - start):
        return find_clause_end(codes, start + stops[stop_index], end)
    return end


@jit_in_place
def _find_body_start(codes: Codes, start: int, end: int) -> int:
    """Return the offset at which the navigation menus of the text from `start` to `end` end."""
    body_start, best_balance, balance, run_length = start, _MIN_MENU_LENGTH, 0, 0
    for position in range(start, min(end - _MIN_BODY_LENGTH, start + _MAX_BODY_OFFSET)):
        if 0x4E00 <= codes[position] <= 0x9FFF:
            run_length += 1
        elif codes[position] in _PROSE_MARKS:
            balance += run_length - (0 if run_length <= _MAX_ITEM_LENGTH else _MAX_CLAUSE_LENGTH)
            run_length = 0
            if balance > best_balance:
                body_start, best_balance = position - _FIRST_CLAUSE_LENGTH, balance
    return body_start


# NumPy's versions of the following functions take several times as long to compile.


@jit_in_place
def _find_argmax(values: Floats) -> int:
    best = 0
    for index in range(len(values)):
        if values[index] > values[best]:
            best = index
    return best


@jit_in_place
def _is_more_confident(probabilities: Floats, others: Floats) -> bool:
    return bool(probabilities[_find_argmax(probabilities)] > others[_find_argmax(others)])


@jit_in_place
def _compute_min_confidence(probabilities: Floats) -> float:
    """Return the confidence of the least certain of a multi-label model's binary decisions."""
    margin = 1.0
    for probability in probabilities:
        margin = min(margin, abs(probability - 0.5))
    return 0.5 + margin


@jit_in_place
def _copy_row(source: Floats, destination: Floats) -> None:
    for index in range(len(source)):
        destination[index] = source[index]
