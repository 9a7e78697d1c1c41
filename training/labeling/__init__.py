"""`newsbayes label`: a local page for labeling texts and training a model on them."""
