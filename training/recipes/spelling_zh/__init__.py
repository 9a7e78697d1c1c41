"""Build the Chinese spelling model: `python -m newsbayes.training.recipes.spelling_zh DATA`."""
