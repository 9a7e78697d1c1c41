"""The trainer, on tiny real models."""

from dataclasses import replace

import joblib
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.naive_bayes import MultinomialNB

from newsbayes import Classifier, InputError
from newsbayes.classify.features import Features
from newsbayes.training import load_pipeline
from newsbayes.training.corpus import Example
from newsbayes.training.data import blocks
from newsbayes.training.data.counting import VocabularyRule, count_text_terms
from newsbayes.training.data.labels import Labels, Supervision
from newsbayes.training.evaluation.cross_validation import CrossValidation
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.evaluation.scoring import evaluate
from newsbayes.training.fitting import algorithms
from newsbayes.training.fitting.algorithms import ALGORITHMS
from newsbayes.training.fitting.calibration import HeldOutScores
from newsbayes.training.fitting.regression import compute_log_odds
from newsbayes.training.fitting.self_training import SelfTraining
from newsbayes.training.trainer import Options, train

from support.examples import EXAMPLES, TOPICS

WORDS = [word for words in TOPICS.values() for word in words]
pieces = st.sampled_from([*WORDS, "的", "，", "。", " ", "未知", "<p>", "今天球队获胜，" * 9])
texts = st.lists(pieces, max_size=300).map("".join)
WORDS_ONLY = Options(features=Features())


def get_served_probabilities(classifier, text):
    probabilities = classifier.classify(text).probabilities
    return [probabilities[label] for label in classifier.classes]


def test_probabilities_match_a_manual_calculation(tmp_path):
    """With so few texts nothing is held out, so the head leaves Bayes' rule as it is.

    The vocabulary is 足球, 比赛 and 股票. 体育 has the counts 2, 1, 0 and 财经 has 0, 1, 1. With
    Laplace smoothing, P(word | 体育) = 3/6, 2/6, 1/6 and P(word | 财经) = 1/5, 2/5, 2/5.
    """
    examples = [
        Example("足球，比赛", "体育"),
        Example("足球", "体育"),
        Example("股票，比赛", "财经"),
    ]
    options = Options(alpha=1.0, weighting="counts", features=Features())
    train(examples, options).save(tmp_path)
    sports, finance = 2 / 3 * (3 / 6) ** 2 * (1 / 6), 1 / 3 * (1 / 5) ** 2 * (2 / 5)
    result = Classifier(tmp_path).classify("足球，足球，股票，天气")
    assert result.probabilities["体育"] == pytest.approx(sports / (sports + finance))


@pytest.fixture(scope="module", params=["news", "topics", "spam", *ALGORITHMS])
def classifier_and_pipelines(request, tmp_path_factory):
    if request.param not in ALGORITHMS:
        return Classifier(request.param), [load_pipeline(request.param)]
    directory = tmp_path_factory.mktemp("model")
    train(EXAMPLES, Options(algorithm=request.param)).save(directory)
    return Classifier(directory), [
        load_pipeline(directory),
        joblib.load(directory / "pipeline.joblib"),
    ]


@example(
    batch=[
        "女排夺冠，球迷欢呼。" * 50 + "央行降息，股市大涨。" * 90,
        "今天，据悉，" * 40 + "股市" * 99,
    ]
)
@given(batch=st.lists(texts, min_size=1, max_size=2))
@pytest.mark.slow
def test_served_probabilities_equal_the_pipelines(classifier_and_pipelines, batch):
    classifier, pipelines = classifier_and_pipelines
    for pipeline in pipelines:
        for text, row in zip(batch, pipeline.predict_proba(batch), strict=True):
            assert get_served_probabilities(classifier, text) == pytest.approx(row, abs=5e-5)


@pytest.mark.parametrize("name", ["news", "topics"])
def test_the_bundled_models_are_multinomial_naive_bayes(name):
    assert type(load_pipeline(name)[-1].estimator) is MultinomialNB


@pytest.mark.parametrize("name", ALGORITHMS)
def test_streamed_fit_equals_a_single_scikit_learn_fit(name, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_SIZE", 1500)
    monkeypatch.setattr(blocks, "_MAX_SIZE_IN_MEMORY", 0)
    monkeypatch.setattr(algorithms, "_BATCH_ENTRIES", 200)
    classifier = train(EXAMPLES, Options(algorithm=name, shard_characters=50)).pipeline[-1]
    model = classifier.fitted_.model
    matrix = np.zeros((len(EXAMPLES), len(model.vectorizer.idf)))
    term_counts = count_text_terms(classifier.features, [example.text for example in EXAMPLES])
    for row, (keys, counts) in zip(matrix, term_counts, strict=True):
        vector = model.vectorizer.vectorize_counts(keys, counts)
        row[vector.columns] = vector.values
    reference = clone(classifier.estimator).fit(matrix, [example.label for example in EXAMPLES])

    attribute, tolerance = ("coef_", 0.1) if name == "svm" else ("feature_log_prob_", 1e-4)
    expected_weights = getattr(reference, attribute)
    assert getattr(classifier.estimator_, attribute) == pytest.approx(
        expected_weights, abs=tolerance
    )
    method = "decision_function" if name == "svm" else "predict_joint_log_proba"
    scores = getattr(classifier.estimator_, method)(matrix)
    served_scores = matrix @ model.scorer.weights + model.scorer.intercept
    assert served_scores == pytest.approx(scores - scores.mean(axis=1, keepdims=True), abs=1e-3)


@pytest.mark.parametrize("name", ["multinomial-nb", "complement-nb", "bernoulli-nb"])
def test_smoothing_again_equals_fitting_with_the_new_alpha(name):
    terms = csr_array(np.random.default_rng(0).integers(0, 2, (12, 7)).astype(np.float32))
    data = [blocks.Block(np.arange(12), terms, np.empty((12, 0)))]
    labels = Labels(csr_array(np.eye(3)[np.arange(12) % 3]), np.ones(12), multi_label=False)
    algorithm = ALGORITHMS[name]
    actual = algorithm.refit_estimator(algorithm.fit_estimator(data, labels, 3), data, labels, 0.1)
    expected = algorithm.fit_estimator(data, labels, 0.1)
    assert actual.feature_log_prob_ == pytest.approx(expected.feature_log_prob_)


def test_calibration_applies_the_head_as_the_service_does(tiny_model):
    classifier, text = Classifier(tiny_model), "球队的火锅和央行"
    model = classifier.model
    vector = model.vectorizer.vectorize_counts(*count_text_terms(model.terms.features, [text])[0])
    terms = np.zeros((1, len(model.vectorizer.idf)))
    terms[0, vector.columns] = vector.values
    block = blocks.Block(np.arange(1), csr_array(terms), vector.embedding[None])
    scores, log_odds = terms @ model.scorer.weights, compute_log_odds(model.regression, block)
    held_out = HeldOutScores(block.rows, scores, log_odds, terms.sum(axis=1), np.ones(1, bool))
    expected = get_served_probabilities(classifier, text)
    assert held_out.compute_probabilities(model.head)[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_model_is_independent_of_row_order_and_job_count(tmp_path):
    train(EXAMPLES).save(tmp_path / "one")
    train(EXAMPLES[::-1], Options(jobs=2)).save(tmp_path / "two")
    one, two = (
        get_served_probabilities(Classifier(tmp_path / name), "球队的火锅")
        for name in ("one", "two")
    )
    assert one == pytest.approx(two, abs=1e-3)


@pytest.mark.parametrize("endings", [[""] * 10, ["吃饭", "睡觉", "散步", "喝水", "玩球"]])
def test_one_character_words_are_features(endings):
    examples = [Example(f"我家的{pet}，{end}", pet) for pet in "猫狗" for end in endings]
    assert train(examples).pipeline.predict(["猫", "有只狗"]).tolist() == ["猫", "狗"]


def test_duplicates_share_a_fold():
    """Labels are arbitrary here, so only a copy in another fold could leak them."""
    words = [f"word{n}" for n in range(200)]
    forms = ["{}", "<p>{}</p>", "{}！"]
    examples = [Example(f.format(word), "ab"[n % 2]) for n, word in enumerate(words) for f in forms]
    scores = train(examples).held_out.compute_scores()
    assert scores["unanswered"] == scores["count"] == 600


@pytest.mark.parametrize("unlabeled_count", [0, 200])
@pytest.mark.slow
def test_held_out_texts_are_excluded_from_the_fit(unlabeled_count):
    """With random labels there is nothing to learn, but any fit can memorize its own texts."""
    rng = np.random.default_rng(0)
    random_texts = ["，".join(map(chr, rng.integers(0x4E00, 0x5200, 30))) for _ in range(500)]
    examples = [Example(text, "ab"[n % 2]) for n, text in enumerate(random_texts[:300])]
    trained = train(
        examples, unlabelled=[Example(text, ()) for text in random_texts[300:][:unlabeled_count]]
    )
    low, high = trained.held_out.compute_scores()["accuracy_interval"]
    assert low < 0.5 < high + 0.03
    assert trained.trials[0].accuracy < 0.6
    assert trained.pipeline.predict_proba(random_texts[:300]).max(axis=1).mean() < 0.8


@pytest.mark.slow
def test_the_search_finds_the_best_alpha_of_the_grid():
    """Two classes' words are drawn at rates that differ a little, which calls for smoothing."""
    rng = np.random.default_rng(0)
    rates = rng.dirichlet([8] * 600, 2)
    examples = [
        Example(" ".join(f"w{word}" for word in rng.choice(600, 30, p=rates[n % 2])), "ab"[n % 2])
        for n in range(200)
    ]
    grid = ALGORITHMS["multinomial-nb"].grid
    losses = [train(examples, Options(alpha=alpha)).trials[0].log_loss for alpha in grid]
    assert train(examples).trials[0].value == grid[np.argmin(losses)] != grid[len(grid) // 2]


def test_calibration_corrects_overconfidence():
    """Each text repeats a marker that is right 4 times in 5. Raw Naive Bayes would be certain."""
    rng = np.random.default_rng(0)
    examples = []
    for number in range(1000):
        marker = number % 2 if rng.random() < 0.8 else 1 - number % 2
        examples.append(Example(f"{['足球，', '股票，'][marker] * 20} n{number}", "ab"[number % 2]))
    options = Options(weighting="counts", alpha=1.0, features=Features())
    probabilities = train(examples, options).pipeline.predict_proba(["足球，" * 20])
    assert probabilities[0, 0] == pytest.approx(0.8, abs=0.05)


def test_scores_match_a_manual_calculation(tiny_model):
    rows = [("球队", "体育"), ("比赛", "体育"), ("冠军", "财经"), ("央行", "财经"), ("", "财经")]
    predictions = evaluate(Classifier(tiny_model), [Example(*row) for row in rows])
    scores = predictions.compute_scores()
    assert scores["classes"] == {
        "体育": {"precision": 0.6667, "recall": 1, "f1": 0.8, "count": 2},
        "财经": {"precision": 1, "recall": 0.3333, "f1": 0.5, "count": 3},
    }
    assert (scores["accuracy"], scores["macro_f1"], scores["unanswered"]) == (0.6, 0.65, 1)
    assert scores["accuracy_interval"] == pytest.approx([0.23, 0.88], abs=0.01)
    assert predictions.compute_confusion_matrix().tolist() == [
        [2, 0, 0, 0],
        [0, 0, 0, 0],
        [1, 0, 1, 1],
    ]


def test_overconfidence_and_underconfidence_do_not_cancel():
    """Four answers at 0.95, half of them right, and four at 0.55, all right."""
    probabilities = np.array([[0.95, 0.05]] * 4 + [[0.55, 0.45]] * 4)
    truth = np.eye(2, dtype=bool)[[1, 1, 0, 0, 0, 0, 0, 0]]
    predictions = Predictions("ab", np.arange(8), truth, probabilities, np.ones(8, bool), False)
    assert predictions.compute_scores()["ece"] == 0.45


def test_held_out_texts_are_excluded_from_the_head():
    """So shuffling one fold's labels moves the probabilities of every fold but that one."""
    rng, rows = np.random.default_rng(0), np.arange(100)
    folds, all_rows = rows % 5, np.ones(100, bool)
    held_out = HeldOutScores(
        rows, rng.normal(size=(100, 2)), np.zeros((100, 2)), np.ones(100), all_rows
    )

    def predict_probabilities(classes):
        labels = Labels(csr_array(np.eye(2)[classes]), np.ones(100), multi_label=False)
        supervision = Supervision(labels, folds, is_scored=all_rows, is_unlabeled=~all_rows)
        validation = CrossValidation(
            [], supervision, "tfidf", has_regression=False, self_training=SelfTraining()
        )
        return validation.predict_out_of_fold(ALGORITHMS["multinomial-nb"], held_out)

    classes = held_out.scores.argmax(axis=1)
    before = predict_probabilities(classes)
    classes[folds == 0] = rng.permutation(classes[folds == 0])
    is_changed = (predict_probabilities(classes) != before).any(axis=1)
    assert set(folds[is_changed]) == {1, 2, 3, 4}


@pytest.mark.parametrize(("min_df", "known"), [(1, 3), (2, 2), (3, 1)])
def test_min_df_keeps_the_terms_of_exactly_that_many_texts(min_df, known, tmp_path):
    examples = [Example("足球，篮球，排球", "a"), Example("足球，篮球", "a"), Example("足球", "b")]
    train(examples, replace(WORDS_ONLY, vocabulary=VocabularyRule(min_df=min_df))).save(tmp_path)
    results = Classifier(tmp_path).classify_many(["足球", "篮球", "排球"])
    assert [bool(result.label) for result in results] == [n < known for n in range(3)]


@pytest.mark.parametrize("is_decided_late", [False, True])
@pytest.mark.slow
def test_early_exit_is_enabled_only_without_accuracy_loss(is_decided_late, tmp_path):
    rng = np.random.default_rng(0)

    def make_passage(label, size):
        return "".join(f"今天的{word}新闻，" for word in rng.choice(TOPICS[label], size))

    def make_ending(label):
        return " ".join(f"end{[*TOPICS].index(label)}word{n}" for n in range(12))

    def make_text(label):
        body_label = label if rng.random() < 0.85 or not is_decided_late else rng.choice([*TOPICS])
        return make_passage(body_label, 60) + make_ending(label)

    trained = train([Example(make_text(label), label) for label in list(TOPICS) * 250], WORDS_ONLY)
    trained.save(tmp_path)
    late = Classifier(tmp_path).classify(make_passage("体育", 60) + make_ending("美食"))
    assert bool(trained.fitted.model.early_exit.stops) != is_decided_late
    assert late.label == "美食" or not is_decided_late


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        ([], "no labelled text"),
        (EXAMPLES[:5], "only one class, '体育'"),
        ([Example("猫", "train"), Example("狗", "Test")], "train directory"),
        ([Example("的", "a"), Example("……", "b")], "no terms"),
    ],
)
def test_unusable_data_is_rejected(examples, cause):
    with pytest.raises(InputError, match=cause):
        train(examples)
