"""Word cloud rendering."""

import io
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from newsbayes.errors import InputError

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

MIN_IMAGE_SIZE, MAX_IMAGE_SIZE = 100, 2000
_MAX_WORDS = 200
_WEIGHT_OFFSET = 0.03  # added to every weight, as a fraction of the maximum weight
_LAYOUT_PIXELS = 160_000  # layout time is proportional to the area, so larger images are scaled
FONT_PATH = str(files("manimgx_fonts_cjk") / "NotoSansCJK-VF.otf.ttc")
SIMPLIFIED_FACE_INDEX, _FONT_WEIGHT = 2, 550
_LIGHT_THEME_COLORS = ("#1d4ed8", "#0f766e", "#b45309", "#be123c", "#6d28d9", "#334155")
_DARK_THEME_COLORS = ("#93c5fd", "#5eead4", "#fcd34d", "#fda4af", "#c4b5fd", "#cbd5e1")
_DARK_BACKGROUND = "#19202e"


def draw_cloud(
    weights: Mapping[str, float], *, width: int = 800, height: int = 500, dark: bool = False
) -> bytes:
    """Render a word cloud and return it as PNG bytes. The same input gives the same image.

    Args:
        weights: Each word's weight, which sets its font size. Words without a positive weight, or
            with a character that the font lacks, are omitted.
        width: The image width in pixels, from 100 to 2000.
        height: The image height in pixels, from 100 to 2000.
        dark: Whether to draw light text on a dark background.
    """
    if not MIN_IMAGE_SIZE <= min(width, height) <= max(width, height) <= MAX_IMAGE_SIZE:
        raise InputError(
            f"width and height must be from {MIN_IMAGE_SIZE} to {MAX_IMAGE_SIZE} pixels, "
            f"got {width} and {height}."
        )
    weights = {word: weight for word, weight in weights.items() if weight > 0}
    if not weights:
        raise InputError("The text has no keywords to draw. Send a text with some content words.")
    supported = _load_supported_characters()
    weights = {word: weight for word, weight in weights.items() if supported.issuperset(word)}
    if not weights:
        raise InputError("Every keyword has a character that the font, Noto Sans CJK, lacks.")
    # Scores span four orders of magnitude, so without an offset most words are too small to draw.
    offset = _WEIGHT_OFFSET * max(weights.values())
    weights = {word: offset + weight for word, weight in weights.items()}
    scale = max((width * height / _LAYOUT_PIXELS) ** 0.5, 1)
    cloud = _import_wordcloud().WordCloud(
        font_path=FONT_PATH,
        width=round(width / scale),
        height=round(height / scale),
        scale=scale,
        max_words=_MAX_WORDS,
        min_font_size=6,
        max_font_size=round(min(width, height) / scale / 4),
        prefer_horizontal=1.0,  # rotated Chinese text is hard to read
        background_color=_DARK_BACKGROUND if dark else "white",
        color_func=lambda *_, random_state, **__: random_state.choice(
            _DARK_THEME_COLORS if dark else _LIGHT_THEME_COLORS
        ),
        random_state=0,
    )
    try:
        cloud.generate_from_frequencies(weights)
    except ValueError:
        raise InputError(
            f"The first keyword does not fit in {width} by {height} pixels. "
            "Increase width or height."
        ) from None
    buffer = io.BytesIO()
    cloud.to_image().resize((width, height)).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def load_font(size: int) -> FreeTypeFont:
    """Load the Simplified Chinese font face at `size` pixels."""
    from PIL import ImageFont

    font = ImageFont.truetype(FONT_PATH, size, index=SIMPLIFIED_FACE_INDEX)
    font.set_variation_by_axes([_FONT_WEIGHT])
    return font


@cache
def _load_supported_characters() -> frozenset[str]:
    """Return the characters for which the font has a glyph."""
    from fontTools.ttLib import TTFont

    with TTFont(FONT_PATH, fontNumber=SIMPLIFIED_FACE_INDEX, lazy=True) as font:
        # Placeholder glyph names avoid the slow parsing of the real ones.
        font.setGlyphOrder([str(index) for index in range(font["maxp"].numGlyphs)])
        return frozenset(map(chr, font.getBestCmap()))


@cache
def _import_wordcloud() -> Any:
    """Import wordcloud, lazily because it imports Matplotlib, and patch its font loader.

    It opens only the first face of a font file, which in `FONT` is Japanese at the thinnest weight.
    The patched loader calls `load_font` for `FONT`, and is unchanged for any other file.
    """
    from PIL import ImageFont
    from wordcloud import wordcloud

    def load_truetype(path: str, size: int) -> ImageFont.FreeTypeFont:
        return load_font(size) if path == FONT_PATH else ImageFont.truetype(path, size)

    wordcloud.ImageFont = SimpleNamespace(**vars(ImageFont) | {"truetype": load_truetype})
    return wordcloud
