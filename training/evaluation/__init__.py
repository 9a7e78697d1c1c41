"""Cross-validation and metrics."""
