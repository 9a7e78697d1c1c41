"""The estimator and the loaded Pipeline, as pandas and scikit-learn users call them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.validation import validate_data

from newsbayes import Classifier, InputError
from newsbayes.training import TextClassifier, load_pipeline
from newsbayes.training.trainer import Options, train

from support.examples import EXAMPLES, TOPICS

FRAME = pd.DataFrame(EXAMPLES, index=range(160, 100, -1))
SEEDS = {label: words[:3] for label, words in TOPICS.items()}
PROBES = ["球队", "厨师", "央行"]


@pytest.fixture(scope="module")
def fitted():
    return TextClassifier().fit(FRAME["text"], FRAME["label"])


@pytest.fixture(scope="module", params=["estimator", "pipeline"])
def model(request, fitted):
    return fitted if request.param == "estimator" else load_pipeline("news")


def test_every_row_gets_a_result_including_missing_values(model):
    probabilities = model.predict_proba(pd.Series(["球队夺冠", None, np.nan, "央行降息"]))
    assert model.classes_[probabilities[[0, 3]].argmax(axis=1)].tolist() == ["体育", "财经"]
    assert probabilities[1].tolist() == probabilities[2].tolist()
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize("texts", [FRAME, "one string"], ids=["frame", "string"])
def test_table_or_single_string_is_rejected(model, texts):
    with pytest.raises(InputError, match="Expected"):
        model.predict(texts)


@pytest.mark.slow
def test_cross_validation_and_search_with_other_classes(model):
    texts, numbers = FRAME["text"], FRAME["label"].map({"体育": 10, "财经": 2, "美食": 7})
    assert cross_val_score(clone(model), texts, numbers, cv=2, error_score="raise").min() > 0.9
    alpha = "alpha" if isinstance(model, TextClassifier) else "classifier__estimator__alpha"
    search = GridSearchCV(
        model, {alpha: [0.1, 1]}, cv=2, scoring="neg_log_loss", error_score="raise"
    )
    assert search.fit(texts, numbers).predict(PROBES).tolist() == [10, 7, 2]


def test_saving_and_pickling_preserve_probabilities(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    expected = fitted.predict_proba(["球队的火锅"])[0]
    served = Classifier(tmp_path / "model").classify("球队的火锅").probabilities
    assert [served[label] for label in fitted.classes_] == pytest.approx(expected, abs=1e-5)
    assert (
        pickle.loads(pickle.dumps(fitted)).predict_proba(["球队的火锅"])[0].tolist()
        == expected.tolist()
    )


def test_partial_fits_equal_one_fit(fitted):
    model = TextClassifier()
    with pytest.raises(NotFittedError):
        model.predict(PROBES)
    model.partial_fit(FRAME["text"].iloc[:20], FRAME["label"].iloc[:20], classes=list(TOPICS))
    model.partial_fit(FRAME["text"].iloc[20:40], FRAME["label"].iloc[20:40])
    assert model.predict(["球队", "央行"]).tolist() == ["体育", "财经"]
    model.partial_fit(FRAME["text"].iloc[40:], FRAME["label"].iloc[40:])
    assert model.predict_proba(PROBES) == pytest.approx(fitted.predict_proba(PROBES))


@pytest.mark.parametrize("as_table", [False, True])
def test_multi_label_y_as_lists_or_as_a_matrix(as_table):
    y = FRAME["label"].map(lambda label: [label] if label == "财经" else [label, "休闲"])
    y = y.str.join("|").str.get_dummies().iloc[:, ::-1] if as_table else y
    model = TextClassifier().fit(FRAME["text"], y)
    [row] = model.predict([EXAMPLES[0].text])
    assert sorted(model.classes_[row == 1]) == ["休闲", "体育"]
    assert not as_table or model.classes_.tolist() == list(y.columns)


def test_seeds_need_no_examples():
    model = TextClassifier(seeds=SEEDS).fit()
    assert model.predict(["梅西进球", "沪指涨停"]).tolist() == ["体育", "财经"]


def test_a_missing_label_is_named_by_its_row():
    with pytest.raises(InputError, match="Row 2"):
        TextClassifier().fit(PROBES, pd.Series(["a", "b", None]))


def test_trainer_estimator_and_cloned_pipeline_fit_the_same_model():
    pipeline = train(EXAMPLES, Options(alpha=0.3)).pipeline
    expected = pipeline.predict_proba(PROBES).tolist()
    for estimator in (clone(pipeline), TextClassifier(alpha=0.3)):
        estimator.fit(FRAME["text"], FRAME["label"])
        assert estimator.predict_proba(PROBES).tolist() == expected


def test_pipeline_passes_estimator_parameters_to_scikit_learn():
    pipeline = clone(train(EXAMPLES, Options(algorithm="complement-nb", alpha=1)).pipeline)
    pipeline.set_params(classifier__estimator__norm=True).fit(FRAME["text"], FRAME["label"])
    assert pipeline[-1].estimator_.feature_log_prob_.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_cross_val_predict_uses_seeds(method):
    """The texts are uninformative, but for one seed word each, which no other text has."""
    seeds = {label: [f"seed{name}{n}" for n in range(4)] for label, name in ("乙b", "甲a")}
    texts, labels = [*seeds["甲"], *seeds["乙"]], ["甲"] * 4 + ["乙"] * 4
    model = TextClassifier(alpha=0.1, seeds=seeds)
    predicted = cross_val_predict(model, texts, labels, cv=2, method=method)
    if method == "predict_proba":
        predicted = np.unique(labels)[predicted.argmax(axis=1)]
    assert predicted.tolist() == labels


def test_seeds_of_other_classes_are_not_matched_to_encoded_labels():
    """As many classes have seeds as `y` has, but 天气 takes the sorted index of 美食."""
    seeds = {"体育": SEEDS["体育"], "天气": ["暴雨"], "财经": SEEDS["财经"]}
    model = TextClassifier(alpha=0.1, seeds=seeds)
    with pytest.warns(UserWarning, match="天气"):
        cross_val_predict(model, FRAME["text"], FRAME["label"], cv=2, method="predict_proba")


def test_seeds_that_match_no_numeric_label_are_ignored_with_a_warning():
    model = TextClassifier(alpha=0.1, seeds={"天气": ["暴雨"]})
    with pytest.warns(UserWarning, match="天气"):
        model.fit(PROBES, [0, 1, 2])
    assert model.classes_.tolist() == [0, 1, 2]


def test_score_accepts_label_lists_and_sparse_matrices():
    label_lists = [[label] if label == "财经" else [label, "休闲"] for label in FRAME["label"]]
    model = TextClassifier(alpha=0.1).fit(FRAME["text"], label_lists)
    assert model.score(FRAME["text"], label_lists) == 1
    assert model.score(FRAME["text"], [["未知"]] * 15 + label_lists[15:]) == 0.75
    matrix = csr_array(model.predict(FRAME["text"]))
    assert model.score(FRAME["text"], matrix) == 1
    assert clone(model).fit(FRAME["text"], matrix).score(FRAME["text"], matrix) == 1


def test_partial_fit_honors_classes():
    model = TextClassifier(alpha=0.1).partial_fit(["球队"], ["b"], classes=["c", "b", "a"])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict_proba(["央行"]).tolist() == [[0, 1, 0]]
    with pytest.raises(ValueError, match="not in classes: \\['d'\\]"):
        model.partial_fit(["央行"], ["d"], classes=["a", "b", "c"])
    assert model.partial_fit(["央行"], ["c"]).predict(["央行"]).tolist() == ["c"]


def test_continuous_y_is_rejected(model):
    with pytest.raises(ValueError, match="Unknown label type: continuous"):
        clone(model).fit(PROBES, [0.5, 1.5, 2.25])


def to_texts(X):
    """Encode each number of a matrix as a word that names its column and its rounded value."""
    return [
        " ".join(f"c{column}v{round(2 * value) + 1000}" for column, value in enumerate(row))
        for row in np.asarray(X, float).tolist()
    ]


class NumericTextClassifier(TextClassifier):
    """scikit-learn's checks generate only numbers, and skip any estimator that takes strings."""

    def fit(self, X, y):
        validate_data(self, X)
        return super().fit(X, y)

    def partial_fit(self, X, y, classes=None):
        return super().partial_fit(to_texts(X), y, classes)

    def predict_proba(self, X):
        validate_data(self, X, reset=False)
        return super().predict_proba(to_texts(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


# These check the validation of a numeric X: its shape, sparsity, dtype or finiteness.
NUMERIC_INPUT_CHECKS = {
    "check_complex_data",
    "check_dtype_object",
    "check_estimator_sparse_array",
    "check_estimator_sparse_matrix",
    "check_estimator_sparse_tag",
    "check_estimators_empty_data_messages",
    "check_estimators_nan_inf",
    "check_estimators_partial_fit_n_features",
    "check_fit1d",
    "check_fit2d_predict1d",
    "check_n_features_in",
    "check_n_features_in_after_fitting",
}
CHECKS = [
    pytest.param(estimator, check, id=check.func.__name__)
    for estimator, check in estimator_checks_generator(NumericTextClassifier(alpha=1.0))
    if check.func.__name__ not in NUMERIC_INPUT_CHECKS
]


@pytest.mark.slow
@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learn_estimator_check(estimator, check):
    check(estimator)
