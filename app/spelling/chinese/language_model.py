"""The prior P(text): a character 4-gram language model with backoff."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Arrays, Codes, Floats, Ints, Keys
from newsbayes.numeric.hash_table import ABSENT, HashTable, look_up, look_up_into
from newsbayes.numeric.jit import jit_in_place
from newsbayes.text.hashing import BASE

ORDER = 4
HISTORY_LENGTH = ORDER - 1  # a character affects the probabilities of this many after it
SYMBOL_BITS = 13
COST_SCALE = 12  # a cost is a byte: a negative log probability multiplied by this
CODE_POINT_COUNT = 0xA001  # the size of tables by code point; later ones share the last entry
_COMMON_SYMBOLS = 2048
NEWLINE = ord("\n")
_SENTENCE_ENDS = tuple(map(ord, "。!?"))
_SYMBOL_MASK = (1 << SYMBOL_BITS) - 1
_BLOCK_SIZE = 512  # characters whose n-grams are looked up together


class LanguageModel(NamedTuple):
    """The n-gram tables, over symbols that each stand for one or more code points."""

    symbols: Ints  # by code point; digits share one symbol, as do letters; 0 is unknown
    unigrams: Floats  # shape (2, symbol_count): log probability, and backoff as a context
    # A value's low byte is the n-gram's log probability, and its high byte the backoff.
    bigrams: HashTable
    trigrams: HashTable
    fourgrams: HashTable
    # The bigram costs of the most frequent symbols, as a dense matrix and its transpose. Scoring
    # many candidates at one position then reads two rows instead of scattered hash table slots.
    following: Ints
    preceding: Ints

    @classmethod
    def from_tables(
        cls, symbols: Ints, unigrams: Floats, tables: Sequence[HashTable]
    ) -> LanguageModel:
        """Build the model from its bigram, trigram and 4-gram `tables`."""
        bigrams, trigrams, fourgrams = tables
        following = np.empty(2 * [min(unigrams.shape[1], _COMMON_SYMBOLS)], dtype=np.uint8)
        _fill_bigram_costs(unigrams, bigrams, following)
        return cls(symbols, unigrams, bigrams, trigrams, fourgrams, following, following.T.copy())

    def to_arrays(self) -> Arrays:
        """Return the arrays under their stored names."""
        arrays: Arrays = {"symbols": self.symbols, "unigrams": self.unigrams}
        for n, table in enumerate((self.bigrams, self.trigrams, self.fourgrams), 2):
            arrays |= table.to_arrays(f"{n}grams")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> LanguageModel:
        """Build the model from the result of `to_arrays`."""
        tables = [HashTable.from_arrays(f"{n}grams", arrays) for n in range(2, ORDER + 1)]
        return cls.from_tables(arrays["symbols"], arrays["unigrams"], tables)


class ScoredText(NamedTuple):
    """Code points, each with its log probability and the length of its longest known n-gram."""

    codes: Codes
    log_probabilities: Floats
    orders: Ints

    @classmethod
    def allocate(cls, length: int) -> ScoredText:
        """Return uninitialized arrays for `length` characters."""
        return cls(np.empty(length, np.uint32), np.empty(length), np.empty(length, np.int8))


class LookupBuffer(NamedTuple):
    """Keys that are looked up together, so that their cache misses overlap, and their values."""

    keys: Keys
    values: Ints
    indices: Ints  # of the item that each key belongs to

    @classmethod
    def allocate(cls, size: int) -> LookupBuffer:
        """Return uninitialized arrays for `size` keys."""
        return cls(np.empty(size, np.uint64), np.empty(size, np.int64), np.empty(size, np.int64))


# The longest known n-gram that ends at a character, as far as it has been looked up.
_NGRAM_MATCH = np.dtype(
    [
        ("history", "i8"),  # the packed symbols up to this character
        ("max_order", "i8"),  # an n-gram does not cross the start of a sentence
        ("order", "i8"),
        ("cost", "i8"),
        ("backoff_costs", "i8"),  # byte n is the backoff cost of the known n-gram of length n
    ],
    align=True,
)
NgramMatches = NDArray[Any]


def allocate_scoring_buffers() -> tuple[NgramMatches, LookupBuffer]:
    """Return the last two arguments of `score_codes`."""
    size = HISTORY_LENGTH + _BLOCK_SIZE
    return np.empty(size, _NGRAM_MATCH), LookupBuffer.allocate(size)


@jit_in_place
def score_codes(
    language: LanguageModel,
    text: ScoredText,
    length: int,
    matches: NgramMatches,
    lookups: LookupBuffer,
) -> None:
    """Score the first `length` characters of `text`. The last two arguments are buffers.

    A character's result depends only on the `HISTORY_LENGTH` characters before it.
    """
    codes, log_probabilities, orders = text
    unigrams, (keys, values, indices) = language.unigrams, lookups
    for first in range(0, length, _BLOCK_SIZE):
        start = max(first - HISTORY_LENGTH, 0)
        block = matches[: min(first + _BLOCK_SIZE, length) - start]
        history, max_order = 0, 1
        for index in range(len(block)):
            match, code = block[index], codes[start + index]
            history = history << SYMBOL_BITS | get_symbol(language.symbols, code)
            match.history, match.max_order = history, max_order
            match.order, match.backoff_costs, max_order = 1, 0, ORDER
            if ends_sentence(code):  # the training text had one sentence per line
                history, max_order = get_symbol(language.symbols, NEWLINE), 2
        for n in range(2, ORDER + 1):
            count = _list_extensions(block, n, keys, indices)
            if n == ORDER:  # this table has another type, because it has no backoffs
                look_up_into(language.fourgrams, keys[:count], ABSENT, values)
            else:
                table = language.bigrams if n == 2 else language.trigrams
                look_up_into(table, keys[:count], ABSENT, values)
            _extend_matches(block, n, indices[:count], values)
        for index in range(first - start, len(block)):
            match = block[index]
            # The contexts that are at least as long as the match add their backoff costs.
            costs = block[index - 1].backoff_costs if match.max_order == ORDER else 0
            costs = costs >> 8 * match.order << 8 * match.order
            backoff = to_log_probability(costs >> 24) + to_log_probability(costs >> 16)
            if match.order == 1:
                backoff += unigrams[1, match.history >> SYMBOL_BITS & _SYMBOL_MASK]
                log_probability = backoff + unigrams[0, match.history & _SYMBOL_MASK]
            else:
                log_probability = backoff + to_log_probability(match.cost)
            log_probabilities[start + index], orders[start + index] = log_probability, match.order


@jit_in_place
def _list_extensions(matches: NgramMatches, n: int, keys: Keys, indices: Ints) -> int:
    """Write the key and index of each match that may have length `n`. Return their number."""
    count = 0
    for index in range(1, len(matches)):
        match = matches[index]
        keys[count], indices[count] = hash_ngram(match.history, n), index
        # A known n-gram's prefix and suffix are known too, which also rejects false hash matches.
        count += min(matches[index - 1].order, match.order, match.max_order - 1) >= n - 1
    return count


@jit_in_place
def _extend_matches(matches: NgramMatches, n: int, indices: Ints, values: Ints) -> None:
    """Extend the `matches` at `indices` to length `n`, where their table `values` are present."""
    for index in range(len(indices)):
        match, value = matches[indices[index]], values[index]
        is_known = value != ABSENT  # used as a factor, because a branch would be unpredictable
        match.order += is_known
        match.cost += is_known * (value - match.cost)
        match.backoff_costs |= is_known * (value >> 8 << 8 * n)


@jit_in_place
def score_bigrams(language: LanguageModel, codes: Codes, start: int, end: int) -> float:
    """Return the log probability of `codes[start:end]` under the bigram model alone."""
    total = 0.0
    for position in range(start, end):
        first = get_context_symbol(language.symbols, codes[position - 1])
        second = get_symbol(language.symbols, codes[position])
        if max(first, second) < len(language.following):
            total += to_log_probability(language.following[first, second])
        else:
            total += _score_bigram(language.unigrams, language.bigrams, first, second)
    return total


@jit_in_place
def _score_bigram(unigrams: Floats, bigrams: HashTable, first: int, second: int) -> float:
    """Return log P(second | first)."""
    return decode_bigram(unigrams, look_up(bigrams, hash_bigram(first, second)), first, second)


@jit_in_place
def decode_bigram(unigrams: Floats, value: int, first: int, second: int) -> float:
    """Return log P(second | first) from the bigram's table `value`, backing off to the unigram."""
    known, backed_off = to_log_probability(value), unigrams[1, first] + unigrams[0, second]
    return known if value != ABSENT else backed_off


@jit_in_place
def hash_bigram(first: int, second: int) -> np.uint64:
    """Return the table key of the symbols `first` and `second`."""
    return hash_ngram(first << SYMBOL_BITS | second, 2)


@jit_in_place
def _fill_bigram_costs(unigrams: Floats, bigrams: HashTable, costs: Ints) -> None:
    """Fill the square matrix `costs` with the cost of each bigram."""
    for first in range(len(costs)):
        for second in range(len(costs)):
            costs[first, second] = min(
                0.5 - COST_SCALE * _score_bigram(unigrams, bigrams, first, second), 255
            )


@jit_in_place
def get_symbol(symbols: Ints, code: int) -> int:
    return int(np.int64(symbols[min(code, CODE_POINT_COUNT - 1)]))


@jit_in_place
def get_context_symbol(symbols: Ints, code: int) -> int:
    """Return the symbol of `code` as a context, in which a sentence end counts as a newline."""
    return get_symbol(symbols, NEWLINE if ends_sentence(code) else code)


@jit_in_place
def hash_ngram(packed: int, n: int) -> np.uint64:
    """Return the table key of the last `n` packed symbols. It is never 0, which ignores seeds."""
    return np.uint64((packed & ((1 << SYMBOL_BITS * n) - 1)) + 1) * BASE


@jit_in_place
def to_log_probability(value: int) -> float:
    """Convert the cost in the low byte of `value` to a log probability."""
    return (value & 0xFF) * (-1 / COST_SCALE)


@jit_in_place
def is_han(code: int) -> bool:
    return 0x4E00 <= code <= 0x9FFF


@jit_in_place
def ends_sentence(code: int) -> bool:
    return code in _SENTENCE_ENDS
