"""Searches. None names an owner or a URI: the transaction's actor decides what is found."""

from typing import NamedTuple

from psycopg import Connection
from psycopg.rows import class_row

from embedding import embed


class Chunk(NamedTuple):
    uri: str
    body: str


def nearest(db: Connection, question: str, count: int) -> list[Chunk]:
    """The permitted chunks that are closest in meaning, however few the actor may read."""
    query = "SELECT uri, body FROM chunks ORDER BY embedding <=> %s::vector LIMIT %s"
    return _chunks(db, query, embed(question), count)


def matching(db: Connection, words: str, count: int) -> list[Chunk]:
    """The permitted chunks that best match words as typed into a search box."""
    query = """
        SELECT uri, body
        FROM websearch_to_tsquery('english', %s) AS query JOIN chunks ON words @@ query
        ORDER BY ts_rank(words, query) DESC, id LIMIT %s"""
    return _chunks(db, query, words, count)


def _chunks(db: Connection, query: str, wanted: str, count: int) -> list[Chunk]:
    with db.cursor(row_factory=class_row(Chunk)) as cursor:
        return cursor.execute(query, (wanted, count)).fetchall()
