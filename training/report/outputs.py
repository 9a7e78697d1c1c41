"""The optional output files of `train` and `evaluate`: the HTML report and the review sheet."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from newsbayes.classify.classifier import Classifier
from newsbayes.errors import InputError
from newsbayes.io.output import check_output, write_atomically, write_rows
from newsbayes.io.review_rows import LABEL_NEXT, LIKELY_WRONG, PREVIOUS_LABEL_COLUMN, REASON_COLUMN
from newsbayes.io.spool import Spool
from newsbayes.training.corpus import Example
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.report.review import ReviewRow, find_label_errors
from newsbayes.training.report.settings import describe_settings


class ReportFiles(NamedTuple):
    """The paths of `--report` and `--review`."""

    report: Path | None = None
    review: Path | None = None

    @property
    def is_requested(self) -> bool:
        """Whether either file is to be written."""
        return bool(self.report or self.review)

    def check_paths(self, model_directory: Path, inputs: Sequence[Path | None]) -> None:
        """Raise InputError if a path is in `model_directory`, is an input, or is not writable."""
        for path, kind, other_output in (
            (self.report, "report", self.review),
            (self.review, "rows", None),
        ):
            if path and path.resolve().is_relative_to(model_directory.resolve()):
                raise InputError(f"{path} quotes the texts. Write it outside the model directory.")
            if path:
                check_output(path, kind, [*inputs, model_directory, other_output])

    def write_files(
        self,
        classifier: Classifier,
        predictions: Predictions,
        examples: Spool[Example],
        *,
        sources: Mapping[str, Sequence[Path]],
        warnings: Sequence[str],
        to_label: Sequence[ReviewRow] = (),
    ) -> None:
        """Write the requested files. `sources` maps the report's captions to the input files."""
        label_errors = list(find_label_errors(predictions, examples))
        sheet_rows = [
            {REASON_COLUMN: reason, **row._asdict(), PREVIOUS_LABEL_COLUMN: row.label}
            for reason, rows in ((LIKELY_WRONG, label_errors), (LABEL_NEXT, to_label))
            for row in rows
        ]
        if self.review:
            write_rows(sheet_rows, self.review)
        if not self.report:
            return
        from newsbayes.training.report.page import Report, render_page  # slow to import

        details = {name: ", ".join(map(str, paths)) for name, paths in sources.items() if paths}
        details |= describe_settings(classifier)
        report = Report(
            classifier.name, details, warnings, predictions, examples, label_errors, to_label
        )
        with tempfile.TemporaryDirectory() as directory, write_atomically(self.report) as file:
            write_rows(sheet_rows, workbook := Path(directory, "review.xlsx"))
            file.write(render_page(report, workbook.read_bytes()).encode(errors="replace"))
