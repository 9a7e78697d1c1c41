"""Phonetic and visual similarity between characters."""

import re
from collections import defaultdict

import numpy as np
from PIL import Image, ImageDraw
from pypinyin import Style, pinyin
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist
from scipy.ndimage import gaussian_filter

from newsbayes.keywords.cloud import load_font
from newsbayes.numeric.arrays import Ints, Mask
from newsbayes.spelling.chinese.channel import SIMILARITY_TYPES

_NEIGHBOR_COUNT = 12
_GLYPH_SIZE = 32


def compute_similarity_types(characters: list[str]) -> Ints:
    """Return a matrix of the closest similarity of each pair, indexing `SIMILARITY_TYPES`."""
    toned = [pinyin(char, style=Style.TONE3, heteronym=True)[0][:3] for char in characters]
    toneless = [[reading.rstrip("1234") for reading in readings] for readings in toned]
    primary = [readings[0] for readings in toneless]
    masks = [
        _match_shared_values([readings[:1] for readings in toned]),
        _match_shared_values([[reading] for reading in primary]),
        _match_shared_values(toneless),
        _match_shared_values(
            [[normalize_accent(reading) for reading in readings[:2]] for readings in toneless]
        ),
        cdist(primary, primary, scorer=OSA.distance, dtype=np.uint8) == 1,
        _match_similar_glyphs(characters),
    ]
    return np.select(
        masks, np.arange(len(masks), dtype=np.uint8), np.uint8(SIMILARITY_TYPES.index("none"))
    )


def normalize_accent(syllable: str) -> str:
    """Merge sounds that southern accents confuse: zh/z, ch/c, sh/s, n/l, r/l, f/h and ng/n."""
    syllable = re.sub("(?<=^[zcs])h|(?<=n)g$", "", syllable)
    return re.sub("^f", "h", re.sub("^[nr]", "l", syllable)).replace("v", "u")


def _match_shared_values(values: list[list[str]]) -> Mask:
    """Return a square mask of the pairs of items that have a value in common."""
    members = defaultdict(list)
    for index, item_values in enumerate(values):
        for value in item_values:
            members[value].append(index)
    shared = np.zeros((len(values), len(values)), dtype=bool)
    for group in members.values():
        shared[np.ix_(group, group)] = True
    return shared


def _match_similar_glyphs(characters: list[str]) -> Mask:
    """Return a square mask of the pairs whose rendered glyphs are nearest neighbors."""
    font, glyphs = load_font(_GLYPH_SIZE), []
    for char in characters:
        image = Image.new("L", (_GLYPH_SIZE, _GLYPH_SIZE))
        ImageDraw.Draw(image).text(
            (_GLYPH_SIZE / 2, _GLYPH_SIZE / 2), char, fill=255, font=font, anchor="mm"
        )
        glyphs.append(gaussian_filter(np.asarray(image, dtype=np.float32), 0.8).ravel())
    vectors = np.array(glyphs) - np.mean(glyphs, axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = np.argsort(-(vectors @ vectors.T), axis=1)[:, : _NEIGHBOR_COUNT + 1]
    is_similar = np.zeros((len(characters), len(characters)), dtype=bool)
    np.put_along_axis(is_similar, nearest, True, axis=1)
    return is_similar | is_similar.T
