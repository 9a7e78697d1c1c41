"""Training, selection and estimation with real models, in this process."""

import random

import pytest

from newsbayes.text.document import Document
from newsbayes.training.labeling.learner import Learner, Snapshot
from newsbayes.training.labeling.store import Annotation

from support.examples import EXAMPLES

pytestmark = pytest.mark.slow

LABELS = {Document(example.text): example.label for example in EXAMPLES}
POOL = random.Random(0).sample(list(LABELS), len(LABELS))


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("food_words", [[], ["火锅", "餐厅"]])
def test_learner_queues_unlabeled_texts_and_estimates_every_class(food_words, multi_label):
    seeds = {"体育": ["球队", "比赛"], "财经": ["股市", "银行"], "美食": food_words}
    learner = Learner(POOL)
    assert len(learner.build_queues(Snapshot(seeds, {}, multi_label)).selected) == len(POOL)
    annotations = {
        document: Annotation((LABELS[document],) if multi_label else LABELS[document], 0.02)
        for document in POOL[:40]
    }
    snapshot = Snapshot(seeds, annotations, multi_label)
    selected, sampled = learner.build_queues(snapshot)
    assert {*selected, *sampled} == set(range(40, len(POOL)))
    estimates = learner.estimate_scores(snapshot)
    assert list(estimates) == list(seeds)
    assert all(estimate.precision.median > 0.5 for estimate in estimates.values())


def test_memorized_labels_do_not_raise_the_estimates():
    rng = random.Random(0)
    pool = [Document("".join(map(chr, rng.sample(range(0x4E00, 0x9000), 20)))) for _ in range(90)]
    annotations = {document: Annotation(rng.choice(["召回", "其他"])) for document in pool}
    snapshot = Snapshot({"召回": ["召回"], "其他": []}, annotations, False)
    assert Learner(pool).estimate_scores(snapshot)["其他"].precision.median < 0.7


def test_pool_of_one_text_can_be_exhausted():
    learner, seeds = Learner(POOL[:1]), {"体育": ["球队"], "其他": []}
    assert learner.build_queues(Snapshot(seeds, {}, False)) == ([0], {0: 1.0})
    assert learner.build_queues(Snapshot(seeds, {POOL[0]: Annotation("体育")}, False)) == ([], {})
