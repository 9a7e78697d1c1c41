"""Collection of the examples and their labels during the first pass over a corpus."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from newsbayes.io.label_names import make_label_key
from newsbayes.io.spool import Spool
from newsbayes.text.characters import CHARACTER_KINDS, HAN, to_codes
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import Role, get_labels

_LANGUAGE_SAMPLE_SIZE = 200


class ExampleCollector:
    """Stores streamed examples on disk, and their labels and roles in memory."""

    def __init__(self, multi_label: bool) -> None:
        self.multi_label = multi_label  # becomes true if any example has a tuple of labels
        self.examples = Spool[Example]()
        self.labels: list[tuple[str, ...]] = []
        self.roles: list[Role] = []

    def collect_texts(self, sources: Mapping[Role, Iterable[Example]]) -> Iterator[str]:
        """Record each example of `sources` and yield its text. UNLABELED must be the last role."""
        spellings: dict[str, str] = {}

        @cache
        def normalize_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
            """Use the first spelling of each class, as seeds and examples may differ in case."""
            return tuple(spellings.setdefault(make_label_key(label), label) for label in labels)

        for role, examples in sources.items():
            for example in self.examples.record_items(examples):
                self.multi_label |= role != Role.UNLABELED and not isinstance(example.label, str)
                self.labels.append(normalize_labels(get_labels(example)))
                self.roles.append(role)
                yield example.text

    @property
    def known_labels(self) -> list[tuple[str, ...]]:
        """The labels of the examples whose role is not UNLABELED."""
        return self.labels[: len(self.roles) - self.roles.count(Role.UNLABELED)]

    def is_chinese(self) -> bool:
        """Return whether over a quarter of a sample of the texts contain a Chinese character."""
        rows = range(0, len(self.examples), len(self.examples) // _LANGUAGE_SAMPLE_SIZE + 1)
        has_han = [HAN in CHARACTER_KINDS[to_codes(self.examples[row].text)] for row in rows]
        return sum(has_han) > len(has_han) / 4
