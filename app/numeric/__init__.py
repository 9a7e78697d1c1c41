"""Numeric building blocks: JIT compilation, a hash table, an MLP and word embeddings."""
