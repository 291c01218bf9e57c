"""A stand-in for an embedding model: texts that share words get nearby vectors."""

import random
import re
from functools import lru_cache

DIMENSIONS = 64


@lru_cache(maxsize=16384)
def _word_vector(word: str) -> list[float]:
    rng = random.Random(word)
    return [rng.uniform(-1, 1) for _ in range(DIMENSIONS)]


def embed(text: str) -> str:
    """Returns a vector in pgvector's text form."""
    # A text with no words still needs a direction: a zero vector has no cosine distance.
    words = re.findall(r"\w+", text.casefold()) or [""]
    sums = map(sum, zip(*map(_word_vector, words), strict=True))
    return "[" + ",".join(f"{value:.4f}" for value in sums) + "]"
