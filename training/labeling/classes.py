"""The classes and their seed words, stored in a file that `newsbayes train --seeds` reads."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from newsbayes.errors import InputError
from newsbayes.io.label_names import make_label_key
from newsbayes.io.labels import LabelSyntax, parse_labels
from newsbayes.io.output import write_atomically
from newsbayes.io.rows import Row
from newsbayes.io.word_lists import parse_seeds
from newsbayes.text.document import Document
from newsbayes.training.corpus import read_seeds
from newsbayes.training.labeling.errors import LabelingError

Seeds = dict[str, list[str]]
DEFAULT_BACKGROUND = "其他"


class ClassList:
    """The union of the classes stored at `path`, of `file_seeds`, and of `label_names`.

    Attributes:
        seeds: The seed words by class. Only the background class has none. An edit replaces
            the dictionary, so another thread can keep a reference to it.
    """

    def __init__(self, path: Path, file_seeds: Seeds, label_names: Iterable[str]) -> None:
        self.path, self._file_seeds = path, file_seeds
        stored_seeds = read_seeds(path) if path.exists() else {}
        if not all(file_seeds.values()):  # its background class replaces the stored one
            stored_seeds = {name: words for name, words in stored_seeds.items() if words}
        lines = [*_format_seeds(stored_seeds), *_format_seeds(file_seeds)]
        self.seeds = parse_seeds(lines, str(path)) if lines else {DEFAULT_BACKGROUND: []}
        for name in label_names:
            if not self.find_class(name):
                self.seeds |= self._create_class(name)
        self._write_seeds(self.seeds)

    @property
    def background(self) -> str | None:
        """The name of the class that stands for everything else, if there is one."""
        return next((name for name, words in self.seeds.items() if not words), None)

    def find_class(self, name: str) -> str | None:
        """Return the class that equals `name` after normalization, if there is one."""
        return _find_name(self.seeds, name)

    def require_class(self, name: str) -> str:
        """Return the result of `find_class`, or raise a LabelingError if it is None."""
        if not (stored_name := self.find_class(name)):
            raise LabelingError("unknownClass", f"There is no class {name!r}. Reload the page.")
        return stored_name

    def get_file_words(self, name: str) -> list[str] | None:
        """Return the class's words in `file_seeds`, or None if the class is not there."""
        return self._file_seeds.get(_find_name(self._file_seeds, name) or "")

    def add_class(self, name: str) -> None:
        """Add a class whose seed word is its name, or `DEFAULT_BACKGROUND` as the background."""
        if self.find_class(name):
            raise LabelingError("duplicateClass", f"The class {name!r} exists already.")
        seeds = self._create_class(name)
        row = Row("", {}, Document(""), name)
        with suppress(InputError):
            if list(parse_labels([row], LabelSyntax())) == [(row, name)]:
                self._write_seeds(self.seeds | seeds)
                return
        raise _make_name_error(name)

    def remove_class(self, name: str) -> None:
        """Remove a class that is not in `file_seeds`, and not the only class."""
        if self.get_file_words(name) is not None or len(self.seeds) == 1:
            raise LabelingError("requiredEntry", f"The class {name!r} cannot be removed here.")
        self._write_seeds({key: words for key, words in self.seeds.items() if key != name})

    def add_words(self, name: str, text: str) -> None:
        """Add the words in `text`, which has the syntax of a line of a seeds file."""
        words = _parse_class(name, text)[name]
        if not words or name == self.background:
            raise LabelingError("invalidSeed", f"{text!r} cannot be a seed word of {name!r}.")
        self._write_seeds(self.seeds | {name: list(dict.fromkeys(self.seeds[name] + words))})

    def remove_word(self, name: str, word: str) -> None:
        """Remove a seed word that is not in `file_seeds`, and not the class's only one."""
        words = [other for other in self.seeds[name] if other != word]
        if not words or word in (self.get_file_words(name) or ()):
            raise LabelingError("requiredEntry", f"The seed word {word!r} cannot be removed here.")
        self._write_seeds(self.seeds | {name: words})

    def _create_class(self, name: str) -> Seeds:
        is_background = name == DEFAULT_BACKGROUND and not self.background
        seeds = _parse_class(name, "" if is_background else name)
        if not (seeds[name] or is_background):
            raise _make_name_error(name)
        return seeds

    def _write_seeds(self, seeds: Seeds) -> None:
        with write_atomically(self.path) as file:
            file.write("".join(_format_seeds(seeds)).encode())
        self.seeds = seeds


def _find_name(seeds: Seeds, name: str) -> str | None:
    return next((key for key in seeds if make_label_key(key) == make_label_key(name)), None)


def _format_seeds(seeds: Seeds) -> list[str]:
    return [" ".join([f"{name}:", *words]) + "\n" for name, words in seeds.items()]


def _parse_class(name: str, words: str) -> Seeds:
    """Parse one line of a seeds file. Raises LabelingError if that would change `name`."""
    with suppress(InputError):
        if name.isprintable() and name in (seeds := parse_seeds([f"{name}: {words}"], "")):
            return seeds
    raise _make_name_error(name)


def _make_name_error(name: str) -> LabelingError:
    return LabelingError(
        "invalidClass", f"{name!r} cannot be a class name. Omit separators, colons and brackets."
    )
