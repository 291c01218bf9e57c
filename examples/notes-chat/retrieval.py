"""Searches. None names an owner or a URI: the transaction's actor decides what is found."""

from typing import NamedTuple

from psycopg import Connection
from psycopg.rows import class_row

from embedding import embed

CANDIDATES_PER_RESULT = 8


class Chunk(NamedTuple):
    uri: str
    body: str


def nearest(db: Connection, question: str, count: int) -> list[Chunk]:
    """The permitted chunks that are closest in meaning, however few the actor may read."""
    db.execute("SET LOCAL hnsw.iterative_scan = off")
    db.execute("SET LOCAL hnsw.ef_search = 1000")
    wanted = count * CANDIDATES_PER_RESULT
    candidates = nearest_by_index(db, question, wanted)
    if len(candidates) < wanted:
        # The answers lie towards or past the end of the index's list, where it misses most.
        return nearest_exactly(db, question, count)
    return candidates[:count]


def nearest_by_index(db: Connection, question: str, count: int) -> list[Chunk]:
    query = "SELECT uri, body FROM chunks ORDER BY embedding <=> %s::vector LIMIT %s"
    return _chunks(db, query, embed(question), count)


def nearest_exactly(db: Connection, question: str, count: int) -> list[Chunk]:
    # "+ 0" keeps the vector index out of the plan.
    query = "SELECT uri, body FROM chunks ORDER BY (embedding <=> %s::vector) + 0 LIMIT %s"
    return _chunks(db, query, embed(question), count)


def matching(db: Connection, words: str, count: int) -> list[Chunk]:
    """The permitted chunks that best match words as typed into a search box."""
    query = """
        SELECT uri, body
        FROM websearch_to_tsquery('english', %s) AS query, matching_chunks(query) AS id JOIN chunks USING (id)
        ORDER BY ts_rank(words, query) DESC, id LIMIT %s"""
    return _chunks(db, query, words, count)


def _chunks(db: Connection, query: str, wanted: str, count: int) -> list[Chunk]:
    with db.cursor(row_factory=class_row(Chunk)) as cursor:
        return cursor.execute(query, (wanted, count)).fetchall()
