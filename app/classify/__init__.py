"""The classifier: features, a scorer and a head, and corrections on top."""
