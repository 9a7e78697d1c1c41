"""Spelling correction by a noisy channel model.

P(replacement | original) ∝ P(replacement in context) P(original | replacement).
"""
