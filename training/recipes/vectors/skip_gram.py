# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["gensim==4.4.0"]
# ///
"""Train word2vec on space-separated words: `skip_gram.py CORPUS DIMENSIONS OUT.npz`.

gensim cannot be built for the Python that newsbayes needs, so uv runs this under an older one.
"""

import sys

import numpy as np
from gensim.models import Word2Vec

if __name__ == "__main__":
    corpus_path, dimensions, output_path = sys.argv[1:]
    model = Word2Vec(
        corpus_file=corpus_path,
        sg=1,
        vector_size=int(dimensions),
        window=10,
        sample=3e-5,
        min_count=6,
        alpha=0.04,
        epochs=4,
    )
    words = model.wv.index_to_key
    counts = [float(model.wv.get_vecattr(word, "count")) for word in words]
    np.savez(output_path, words=words, counts=counts, vectors=model.wv.vectors + model.syn1neg)
