"""A list backed by a temporary file, so that a corpus need not fit in memory."""

import io
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator


class Spool[T]:
    """An append-only list of picklable items. All appends must precede the first read."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        file = tempfile.TemporaryFile(prefix="newsbayes-", buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)  # closes without a flush, which fails on a full disk
        self._file = io.BufferedRandom(file)
        self._offsets = array("q", [0])
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        """Write `item` to the end of the file."""
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._offsets.append(self._file.tell())

    def record_items(self, items: Iterable[T]) -> Iterator[T]:
        """Append each of `items` to the spool and yield it, so one pass both stores and uses them.

        This is a generator: an item is appended only when the caller requests it.
        """
        for item in items:
            self.append(item)
            yield item

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> T:
        self._file.seek(self._offsets[index])
        item: T = pickle.load(self._file)
        return item

    def __iter__(self) -> Iterator[T]:
        return map(self.__getitem__, range(len(self)))
