"""Evaluation of English spelling on the dev sets, shared by the model card and the benchmark."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from newsbayes.spelling.checker import DEFAULT_THRESHOLD, SpellChecker
from newsbayes.spelling.english.speller import EnglishSpeller
from newsbayes.training.evaluation.metrics import Bin, compute_reliability_bins
from newsbayes.training.recipes import data


class Corrector(NamedTuple):
    """The two operations of a spelling corrector that are evaluated."""

    suggest: Callable[[str], str]  # word -> first suggestion
    correct: Callable[[str], str]  # sentence -> corrected sentence

    @classmethod
    def from_checker(cls, checker: SpellChecker) -> Corrector:
        """Adapt a `SpellChecker`."""

        def suggest_word(word: str) -> str:
            corrections = checker.check(word).corrections
            if not corrections:
                return word
            return (
                word[: corrections[0].start]
                + corrections[0].suggestions[0].text
                + word[corrections[0].end :]
            )

        return cls(suggest_word, lambda sentence: checker.check(sentence).corrected)


def compute_scores(sets: dict[str, list[data.Row]], corrector: Corrector) -> dict[str, float]:
    """Return the percentage of each measure on the toefl, norvig1 and jfleg `sets`."""
    scores = {
        f"{name}, first suggestion right": np.mean(
            [corrector.suggest(row["wrong"]).lower() == row["right"].lower() for row in sets[name]]
        )
        for name in ("toefl", "norvig1")
    }
    fixed, broken = [], []
    for row in sets["jfleg"]:
        original, intended = row["source"].split(), row["target"].split()
        outputs = _align_words(original, corrector.correct(row["source"]).split())
        for source, target, output in zip(original, intended, outputs, strict=True):
            if source == target:
                broken.append(output != target)
            else:
                fixed.append(output == target)
    scores["jfleg, misspelt words fixed"] = np.mean(fixed)
    scores["jfleg, correct words broken"] = np.mean(broken)
    return {name: 100 * float(share) for name, share in scores.items()}


def _align_words(original: list[str], output: list[str]) -> list[str]:
    """Return the output for each word of `original`, across splits, joins and deletions."""
    aligned: list[str] = []
    index = 0
    while len(aligned) < len(original):
        remaining = original[len(aligned) :]
        is_doubled = len(remaining) > 1 and remaining[1].lower().startswith(remaining[0].lower())
        is_dropped = is_doubled and len(output) - index < len(remaining)
        if is_dropped or remaining[0] != output[index] == "".join(remaining[:2]):
            aligned += [output[index], ""]
        elif (
            output[index] != remaining[0]
            and remaining[0].lower() == "".join(output[index : index + 2]).lower()
        ):
            aligned.append(" ".join(output[index : index + 2]))
            index += 1
        else:
            aligned.append(output[index])
        index += 1
    return aligned


def compute_reliability(checker: SpellChecker, rows: list[data.Row]) -> list[Bin]:
    """Bin the first suggestions by probability. `rows` hold single words or sentences."""
    outcomes = []
    for row in rows:
        text = row.get("source") or row["wrong"]
        intended = row["target"].split() if "target" in row else [row["right"]]
        for correction in checker.check(text).corrections:
            index, best = text.count(" ", 0, correction.start), correction.suggestions[0]
            target = intended[min(index, len(intended) - 1)].strip('.,;:!?"()').lower()
            outcomes.append((best.probability, best.text.lower() == target))
    return compute_reliability_bins(*map(np.array, zip(*outcomes, strict=True)))


def count_changed_words(speller: EnglishSpeller, data_directory: Path) -> tuple[int, int]:
    """Return the number of changed Latin words in the Chinese dev articles, and the total."""
    sets = data.read_datasets(data_directory / "news", "dev")
    texts = [data.to_document(row).joined for rows in sets.values() for row in rows]
    findings = [finding for text in texts for finding in speller.check(text) if finding.may_apply]
    changed = sum(finding.suggestions[0].probability > DEFAULT_THRESHOLD for finding in findings)
    return changed, sum(len(re.findall("[A-Za-z]{2,}", text)) for text in texts)
