"""Keyword extraction.

`extractor` runs these stages on a batch of texts: `merging` joins the tokens of names and
boilerplate, `words` tags the words, `terms` counts words and word n-grams, `candidates` filters
them, `features` builds the feature matrix, `ranking` scores it, and `selection` removes fragments
and nested keywords. The stages from `terms` to `ranking` are one compiled call, `rank_batch`.
`tfidf` needs only `words`.
"""
