"""Build the bundled topics model: `python -m newsbayes.training.recipes.topics DATA`."""

from functools import partial
from pathlib import Path

from newsbayes.classify.classifier import Classifier
from newsbayes.classify.early_exit import EarlyExitPolicy
from newsbayes.training.corpus import Example, read_seeds
from newsbayes.training.data.counting import VocabularyRule
from newsbayes.training.data.seeds import make_seed_examples
from newsbayes.training.evaluation.scoring import evaluate
from newsbayes.training.fitting.self_training import SelfTraining
from newsbayes.training.recipes import data, editor
from newsbayes.training.recipes.bundling import publish_classifier
from newsbayes.training.recipes.news.corpus import FEATURES, clean_text, iter_unlabeled_texts
from newsbayes.training.recipes.publishing import RecipeEvaluation
from newsbayes.training.trainer import Options, train

OPTIONS = Options(
    alpha=0.03,
    features=FEATURES,
    vocabulary=VocabularyRule(max_features=100_000, min_df=3),
    self_training=SelfTraining(rounds=1, weight=0.5),
)
# Both chosen on `dev`. On other publishers' texts the fitted head predicted too few topics.
BIAS_OFFSET = 0.3
EARLY_EXIT = EarlyExitPolicy(stops=(350,), certain=0.5)


def measure_model(data_directory: Path, classifier: Classifier) -> RecipeEvaluation:
    """Compute the card's scores on the model-labelled `dev` set."""
    rows = editor.read_editor_rows(data_directory, "dev")
    examples = [Example(data.to_document(row).joined, tuple(row["topics"])) for row in rows]
    scores, table = evaluate(classifier, examples).compute_scores(), []
    for topic, description in sorted(
        editor.read_topics(data_directory).items(), key=lambda item: item[1]["section"]
    ):
        score = scores["classes"].get(topic, {"count": 0, "f1": 0})
        table.append([topic, *description.values(), score["count"], f"{100 * score['f1']:.0f}"])
    header = ["Topic", "English", "Usual section", "Covers", "Texts", "F1"]
    return RecipeEvaluation(
        {"scores": scores, "topics": data.format_markdown_table(header, table)}, {"scores": scores}
    )


def main() -> None:
    arguments = data.build_recipe_parser("topics").parse_args()
    rows, topics = editor.read_training_rows(arguments.data), editor.read_topics(arguments.data)
    spread, hard = (
        [Example(clean_text(row), tuple(row["topics"])) for row in rows if row["picked"] == picked]
        for picked in ("spread", "hard")
    )
    seeds = read_seeds(Path(__file__).with_name("seeds.txt"))
    hard += make_seed_examples({topic: seeds[topic] for topic in topics if topic in seeds})
    unlabeled = (
        Example(text, ()) for *_, text in iter_unlabeled_texts(arguments.data, rows, 200, 3000)
    )
    trained = train(spread, OPTIONS, training_only=hard, unlabelled=unlabeled)
    head = trained.fitted.model.head
    trained = trained.with_model(
        head=head._replace(bias=head.bias + BIAS_OFFSET), early_exit=EARLY_EXIT
    )
    publish_classifier(
        __file__,
        arguments.output,
        trained,
        partial(measure_model, arguments.data),
        filter="news-filter",
        descriptions=topics,
    )


if __name__ == "__main__":
    main()
