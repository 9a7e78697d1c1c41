"""The compiled loop that combines a model's predictions with the votes of corrections.

The model has one vote. Each of the few corrections nearest to a text has a vote that grows with its
similarity. The corrections of one error also have a joint vote, which grows with the similarity to
their common subject. The work per text is bounded, however many corrections there are.
"""

from typing import NamedTuple

import numpy as np

from newsbayes.classify.corrections.leads import (
    MAX_LEAD_LENGTH,
    Buffers,
    Lead,
    SubjectEncoder,
    allocate_buffers,
    compute_dot_product,
    encode_subject,
    find_remainder,
    write_lead,
)
from newsbayes.classify.corrections.polarity import are_opposite, find_polarity, replaces_predicate
from newsbayes.classify.corrections.postings import (
    COUNT,
    START,
    Postings,
    remove_boilerplate,
    sample_bigrams,
    to_clause_bucket,
)
from newsbayes.numeric.arrays import Codes, Floats, Ints, Keys, Mask
from newsbayes.numeric.hash_table import ABSENT, HashTable
from newsbayes.numeric.jit import jit, jit_in_place, prefetch
from newsbayes.text.hashing import hash_span

# The columns of the result of `combine_votes`, and the values of MATCH.
TEXT, MATCH, ROW, IS_CHANGED = range(4)
SAME_TEXT, SIMILAR_TEXT, SUBJECT = range(3)
# The columns of `Subjects.attributes`.
LABEL, IS_ADDED, IS_NEW_CLASS, AXES, SIDES = range(5)

_NEIGHBOR_COUNT = 3
# Only so many corrections of one bigram are visited. A rarer bigram counts several times.
_MAX_POSTINGS, _RARE_WEIGHT = 24, 3
_MIN_SAMPLE_OVERLAP = 0.45  # in weighted hits per bigram
_MIN_REMAINDER_LENGTH = 5  # with its boundary
_MIN_VOTE = 0.05  # a smaller vote is dropped, so that unrelated texts keep their probabilities
_MAX_VOTES = 9  # so that only a corrected text itself gets a probability of 1


class Thresholds(NamedTuple):
    """The similarities at which a vote equals the model's.

    A temperature is the increase in similarity that multiplies a vote by e.
    """

    new_neighbor: float = 0.48  # for a correction that adds a class
    known_neighbor: float = 0.55  # higher, because the model already has evidence on its classes
    neighbor_temperature: float = 0.04
    remainder: float = 0.35  # the minimum similarity of the clauses that two texts do not share
    new_subject: float = 0.09  # the mean similarity to the corrections that add a class
    known_subject: float = 0.4  # the same for a class that the model has
    subject_margin: float = 0.6  # divided by the number of corrections, and added to those two
    subject_temperature: float = 0.1  # relative to the threshold


class Rows(NamedTuple):
    """The corrections in force. Each array has a row per correction, and some unused rows."""

    text_hashes: Keys
    leads: Lead  # shape (capacity, MAX_LEAD_LENGTH)
    lead_lengths: Ints
    predicates: Ints  # the result of `find_predicates`
    sample_sizes: Ints  # the number of indexed bigrams
    subjects: Floats  # shape (capacity, subject_size)
    predictions: Floats  # the model's, of shape (capacity, model_class_count)
    labels: Mask  # shape (capacity, class_count)


class Subjects(NamedTuple):
    """The groups of corrections that add, or that remove, the same label against the model."""

    attributes: Ints  # shape (group_count, 5); AXES and SIDES are the polarity that a group shares
    sizes: Floats
    centroids: Floats  # shape (group_count, subject_size)
    predictions: Floats  # the model's mean, of shape (group_count, model_class_count)


class VoteTables(NamedTuple):
    """All that `combine_votes` needs to know of the corrections to one model."""

    rows: Rows
    subjects: Subjects
    bigrams: Postings
    clauses: Postings  # which also lists each correction under the hash of its whole text
    encoder: SubjectEncoder
    lexicon: HashTable
    character_kinds: Ints
    thresholds: Thresholds
    multi_label: bool


class _Scratch(NamedTuple):
    """Buffers that are reused from text to text."""

    buffers: Buffers
    leads: Lead  # the text's lead, two remainders, and one row of unused output
    subjects: Floats  # those of the first three leads
    buckets: Ints
    hit_counts: Ints  # by row; all zero between texts
    neighbors: Ints
    overlaps: Floats
    shifts: Floats  # by class: the sum of vote * (target - prediction)


@jit
def combine_votes(
    tables: VoteTables, codes: Codes, offsets: Ints, predictions: Floats, probabilities: Floats
) -> Ints:
    """Fill `probabilities`, which is zeroed and has a column for each added class too.

    Return a row for each text whose labels changed, or for which the model was outvoted.
    """
    scratch = _Scratch(
        allocate_buffers(tables.encoder),
        np.empty((4, MAX_LEAD_LENGTH), np.uint16),
        np.empty((3, tables.rows.subjects.shape[1]), np.float32),
        np.empty(MAX_LEAD_LENGTH, np.int64),
        np.zeros(len(tables.rows.leads), np.uint8),
        np.empty(_NEIGHBOR_COUNT, np.int64),
        np.empty(_NEIGHBOR_COUNT, np.float64),
        np.empty(probabilities.shape[1], np.float64),
    )
    decisions = np.empty((len(predictions), 4), np.int64)
    size = _vote_on_texts(tables, scratch, codes, offsets, predictions, probabilities, decisions)
    return decisions[:size]


@jit_in_place
def _vote_on_texts(
    tables: VoteTables,
    scratch: _Scratch,
    codes: Codes,
    offsets: Ints,
    predictions: Floats,
    probabilities: Floats,
    decisions: Ints,
) -> int:
    size = 0
    for text in range(len(predictions)):
        text_codes, result = codes[offsets[text] : offsets[text + 1]], probabilities[text]
        match, row, is_changed = SAME_TEXT, _find_same_text(tables, text_codes), True
        if row != ABSENT:
            for label in range(len(result)):
                result[label] = _get_target(tables, row, label)
        else:
            for label in range(predictions.shape[1]):
                result[label] = predictions[text, label]
            lead = scratch.leads[0]
            lead = lead[: write_lead(text_codes, tables.character_kinds, lead)]
            row, vote_total = _collect_votes(tables, scratch, lead, result)
            is_changed = vote_total > 0 and _apply_shifts(
                result, scratch.shifts, tables.multi_label
            )
            if not is_changed and vote_total <= 1:
                continue
            match = SUBJECT if row == ABSENT else SIMILAR_TEXT
        decisions[size, TEXT], decisions[size, MATCH] = text, match
        decisions[size, ROW], decisions[size, IS_CHANGED] = row, is_changed
        size += 1
    return size


@jit_in_place
def _find_same_text(tables: VoteTables, codes: Codes) -> int:
    """Return the row of the correction of exactly these `codes`, or ABSENT."""
    text_hash = hash_span(codes, 0, len(codes))
    bucket = tables.clauses.buckets[to_clause_bucket(text_hash)]
    for row in tables.clauses.rows[bucket[START] : bucket[START] + bucket[COUNT]]:
        if tables.rows.text_hashes[row] == text_hash:
            return int(np.int64(row))
    return ABSENT


@jit_in_place
def _get_target(tables: VoteTables, row: int, label: int) -> float:
    """Return the probability of `label` under a correction. Single-label targets sum to 1."""
    labels, label_count = tables.rows.labels[row], 0
    if tables.multi_label or not labels[label]:
        return 1.0 if labels[label] else 0.0
    for is_member in labels:
        label_count += is_member
    return 1 / label_count


@jit_in_place
def _collect_votes(
    tables: VoteTables, scratch: _Scratch, lead: Lead, prediction: Floats
) -> tuple[int, float]:
    """Write the changes to `prediction` to `scratch.shifts`.

    Return the row with the largest vote, and the sum of the votes. The row is ABSENT if a subject
    has a larger vote, unless that row alone outvotes the model.
    """
    shifts, model_class_count = scratch.shifts, tables.rows.predictions.shape[1]
    for label in range(len(shifts)):
        shifts[label] = 0
    encode_subject(tables.encoder, lead, scratch.buffers, scratch.subjects[0])
    best_row, best_vote, total, is_contradicted = ABSENT, 0.0, 0.0, False
    for row in scratch.neighbors[: _find_neighbors(tables, scratch, lead)]:
        vote, is_opposite = _compute_neighbor_vote(tables, scratch, lead, prediction, row)
        is_contradicted |= is_opposite and not total
        if vote > best_vote:
            best_row, best_vote = row, vote
        total += vote
        for label in range(len(shifts) if vote else 0):
            target = _get_target(tables, row, label)
            if tables.multi_label and label < model_class_count:  # only the error generalizes
                error = target - tables.rows.predictions[row, label]
                target = min(max(prediction[label] + error, 0.0), 1.0)
            shifts[label] += vote * (target - prediction[label])
    subjects = tables.subjects
    if len(subjects.sizes) and not is_contradicted:
        size = remove_boilerplate(lead, tables.clauses, 0, scratch.leads[1])
        if size < len(lead):
            lead = scratch.leads[1][:size]
            encode_subject(tables.encoder, lead, scratch.buffers, scratch.subjects[0])
        for group in range(len(subjects.sizes)):
            vote = _compute_subject_vote(tables, lead, scratch.subjects[0], prediction, group)
            if best_vote < min(vote, 1.0):
                best_row = ABSENT
            total += vote
            for label in range(len(shifts) if vote else 0):
                if label == subjects.attributes[group, LABEL]:
                    shifts[label] += vote * (
                        subjects.attributes[group, IS_ADDED] - prediction[label]
                    )
                elif not tables.multi_label:
                    shifts[label] -= vote * prediction[label]
    for label in range(len(shifts) if total else 0):
        shifts[label] /= total + max(total / _MAX_VOTES, 1)
    return best_row, total


@jit_in_place
def _apply_shifts(probabilities: Floats, shifts: Floats, multi_label: bool) -> bool:
    """Add `shifts` to `probabilities`, and return whether that changes the labels."""
    old_best = new_best = 0
    old_maximum, crosses_half = -1.0, False
    for label in range(len(probabilities)):
        old = probabilities[label]
        probabilities[label] = min(max(old + shifts[label], 0.0), 1.0)
        crosses_half |= (old > 0.5) != (probabilities[label] > 0.5)
        if old > old_maximum:
            old_best, old_maximum = label, old
        if probabilities[label] > probabilities[new_best]:
            new_best = label
    return old_best != new_best or (multi_label and crosses_half)


@jit_in_place
def _find_neighbors(tables: VoteTables, scratch: _Scratch, lead: Lead) -> int:
    """Write the rows that share most sampled bigrams with `lead`, and return their number.

    They are ranked by overlap and then by text hash, so the order of the rows has no effect.
    """
    buckets, postings = tables.bigrams
    sample = scratch.buckets[: sample_bigrams(lead, scratch.buckets)]
    for bucket in sample:
        prefetch(buckets, bucket)
    for bucket in sample:
        prefetch(postings, buckets[bucket, START])
    for bucket in sample:
        start, count = buckets[bucket, START], buckets[bucket, COUNT]
        weight = _RARE_WEIGHT if count <= _MAX_POSTINGS else 1
        for row in postings[start : start + min(count, _MAX_POSTINGS)]:
            scratch.hit_counts[row] = min(scratch.hit_counts[row] + weight, 255)
    size, min_hit_count = 0, len(sample) // 2
    for bucket in sample:
        start, count = buckets[bucket, START], buckets[bucket, COUNT]
        for row in postings[start : start + min(count, _MAX_POSTINGS)]:
            hit_count, scratch.hit_counts[row] = scratch.hit_counts[row], 0
            if hit_count > min_hit_count:
                overlap = hit_count / np.sqrt(len(sample) * tables.rows.sample_sizes[row])
                if overlap >= _MIN_SAMPLE_OVERLAP:
                    size = _insert_neighbor(scratch, size, row, overlap, tables.rows.text_hashes)
    return size


@jit_in_place
def _insert_neighbor(scratch: _Scratch, size: int, row: int, overlap: float, hashes: Keys) -> int:
    """Insert `row` into the first `size` ranked neighbors, and return their new number."""
    neighbors, overlaps, rank = scratch.neighbors, scratch.overlaps, size
    while rank and (
        overlap > overlaps[rank - 1]
        or (overlap == overlaps[rank - 1] and hashes[row] > hashes[neighbors[rank - 1]])
    ):
        if rank < _NEIGHBOR_COUNT:
            neighbors[rank], overlaps[rank] = neighbors[rank - 1], overlaps[rank - 1]
        rank -= 1
    if rank < _NEIGHBOR_COUNT:
        neighbors[rank], overlaps[rank] = row, overlap
    return min(size + 1, _NEIGHBOR_COUNT)


@jit_in_place
def _compute_neighbor_vote(
    tables: VoteTables, scratch: _Scratch, lead: Lead, prediction: Floats, row: int
) -> tuple[float, bool]:
    """Return the vote of one correction, and whether it is similar but may say the opposite."""
    thresholds, rows, subjects = tables.thresholds, tables.rows, scratch.subjects
    other, is_marked = rows.leads[row][: rows.lead_lengths[row]], scratch.buffers.is_marked
    size, coverage = find_remainder(lead, other, is_marked, scratch.leads[1])
    other_size, other_coverage = find_remainder(other, lead, is_marked, scratch.leads[2])
    similarity = _compute_similarity(coverage * other_coverage, subjects[0], rows.subjects[row])
    # Texts that the model already distinguishes are less similar than their words suggest.
    similarity *= (1 + _compute_agreement(rows.predictions[row], prediction)) / 2
    threshold = thresholds.known_neighbor
    for label in range(rows.predictions.shape[1], rows.labels.shape[1]):
        if rows.labels[row, label]:
            threshold = thresholds.new_neighbor
    vote = np.exp((similarity - threshold) / thresholds.neighbor_temperature)
    if vote < _MIN_VOTE:
        return 0.0, False
    if replaces_predicate(tables.lexicon, lead, other, rows.predicates[row], is_marked):
        return 0.0, True
    if size < len(lead) and min(size, other_size) >= _MIN_REMAINDER_LENGTH:
        # The shared clauses may be boilerplate, so the others must be similar by themselves.
        lead, other = scratch.leads[1][:size], scratch.leads[2][:other_size]
        _, coverage = find_remainder(lead, other, is_marked, scratch.leads[3])
        _, other_coverage = find_remainder(other, lead, is_marked, scratch.leads[3])
        encode_subject(tables.encoder, lead, scratch.buffers, subjects[1])
        encode_subject(tables.encoder, other, scratch.buffers, subjects[2])
        similarity = _compute_similarity(coverage * other_coverage, subjects[1], subjects[2])
        if similarity < thresholds.remainder:
            return 0.0, False
    return (0.0, True) if are_opposite(tables.lexicon, lead, other) else (vote, False)


@jit_in_place
def _compute_similarity(coverage_product: float, subject: Floats, other_subject: Floats) -> float:
    """Return the mean of the bigram similarity and, if there is one, the subject similarity."""
    overlap = float(np.sqrt(coverage_product))
    return (overlap + compute_dot_product(subject, other_subject)) / 2 if len(subject) else overlap


@jit_in_place
def _compute_agreement(model_prediction: Floats, prediction: Floats) -> float:
    """Return the cosine of two predictions, over the classes of `model_prediction`."""
    product = first_square = second_square = 1e-12
    for label in range(len(model_prediction)):
        product += model_prediction[label] * prediction[label]
        first_square += model_prediction[label] ** 2
        second_square += prediction[label] ** 2
    return float(product / np.sqrt(first_square * second_square))


@jit_in_place
def _compute_subject_vote(
    tables: VoteTables, lead: Lead, subject: Floats, prediction: Floats, group: int
) -> float:
    """Return the joint vote of one group of corrections."""
    thresholds, subjects = tables.thresholds, tables.subjects
    attributes = subjects.attributes[group]
    threshold = thresholds.new_subject if attributes[IS_NEW_CLASS] else thresholds.known_subject
    fit = compute_dot_product(subjects.centroids[group], subject) / (
        threshold + thresholds.subject_margin / subjects.sizes[group]
    )
    if fit < 1 + thresholds.subject_temperature * np.log(_MIN_VOTE):
        return 0.0
    if not attributes[IS_NEW_CLASS]:  # the model must have erred on this text in the same way
        fit *= _compute_agreement(subjects.predictions[group], prediction)
    vote = float(np.exp((fit - 1) / thresholds.subject_temperature))
    if vote < _MIN_VOTE:
        return 0.0
    if attributes[AXES]:
        axes, _, sides, negation_count = find_polarity(tables.lexicon, lead)
        if axes & attributes[AXES] and (
            negation_count or axes & attributes[AXES] & (sides ^ attributes[SIDES])
        ):
            return 0.0
    return vote
