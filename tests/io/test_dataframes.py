"""pandas objects as input."""

import pandas as pd
import pytest

from newsbayes import Document, InputError
from newsbayes.text.document import as_documents


@pytest.mark.parametrize("dtype", [object, "string", "category", None])
def test_series_gives_one_result_per_row(news, dtype):
    series = pd.Series(["央行宣布降息", None, float("nan"), "女排夺冠"], [9, 3, 5, 1], dtype)
    assert [result.label for result in news.classify_many(series)] == ["财经", None, None, "体育"]


def test_reject_input_that_is_not_column_of_texts(news):
    frame = pd.DataFrame({"text": ["女排夺冠", "央行降息"]})
    for value in (frame, frame.to_numpy(), frame.to_dict(), "女排夺冠", Document("a", "b"), None):
        with pytest.raises(InputError, match="Expected"):
            news.classify_many(value)
    with pytest.raises(InputError, match="Row 1"):
        news.classify_many(["a", ["b"]])
    assert list(as_documents([Document("a", float("nan")), 7])) == [("a", None), ("7", None)]
