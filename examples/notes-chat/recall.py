"""Usage: python recall.py [CHUNKS]

Measures how many of the ten nearest permitted chunks each search finds. It adds a synthetic corpus to the
database and rebuilds the vector index, so PGUSER must be a superuser and the database a scratch one.
"""

import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from statistics import mean, median
from typing import NamedTuple

import psycopg
from psycopg import Connection

import retrieval
from embedding import embed
from notes import Owner, Visitor, connect
from retrieval import Chunk

SEED = 1
TOP = 10
QUESTIONS = 50

Search = Callable[[Connection, str, int], list[Chunk]]


class Share(NamedTuple):
    name: str
    glob: str
    like: str
    """The same URIs as a LIKE pattern, so that the right answers owe nothing to pg_wicket."""


# A URI is notes://FOLDER/TAG/NUMBER. Of a folder's three digits the first two are its topic; a tag's are random.
SHARES = [
    Share("0.1%, scattered", "notes://*/000/*", "notes://___/000/%"),
    Share("1%, scattered", "notes://*/00?/*", "notes://___/00_/%"),
    Share("10%, scattered", "notes://*/0??/*", "notes://___/0__/%"),
    Share("0.1%, by topic", "notes://000/**", "notes://000/%"),
    Share("1%, by topic", "notes://00?/**", "notes://00_/%"),
    Share("10%, by topic", "notes://0??/**", "notes://0__/%"),
    Share("100%", "notes://**", "%"),
]


class Result(NamedTuple):
    recall: float
    milliseconds: float


def iterative(db: Connection, question: str, count: int) -> list[Chunk]:
    db.execute("SET LOCAL hnsw.iterative_scan = relaxed_order")
    return retrieval.nearest_by_index(db, question, count)


SEARCHES: dict[str, Search] = {
    "default": retrieval.nearest_by_index,
    "iterative": iterative,
    "recipe": retrieval.nearest,
    "exact": retrieval.nearest_exactly,
}


def text_on(topic: int, length: int, rng: random.Random) -> str:
    """Half of the words are among the topic's 30, and half among 2,000 that all topics share."""
    return " ".join(f"t{topic}w{rng.randrange(30)} c{rng.randrange(2000)}" for _ in range(length // 2))


def load_corpus(superuser: Connection, owner: Owner, size: int) -> None:
    rng = random.Random(SEED)
    tags = [number % 1000 for number in range(size)]
    rng.shuffle(tags)
    with superuser.transaction(), superuser.cursor() as cursor:
        # Building the index afterwards is several times faster than growing it.
        [(create_index,)] = cursor.execute("SELECT pg_get_indexdef('chunks_embedding'::regclass)")
        cursor.execute("DROP INDEX chunks_embedding")
        with cursor.copy("COPY chunks (owner_id, uri, body, embedding) FROM STDIN") as copy:
            for number, tag in enumerate(tags):
                folder = number % 1000
                body = text_on(folder // 10, 20, rng)
                copy.write_row((owner.id, f"notes://{folder:03}/{tag:03}/{number}", body, embed(body)))
        cursor.execute("SET LOCAL maintenance_work_mem = '512MB'")
        cursor.execute("SET LOCAL max_parallel_maintenance_workers = 0")
        cursor.execute(create_index)
    superuser.execute("VACUUM ANALYZE chunks")


def right_answers(superuser: Connection, owner: Owner, share: Share) -> Iterator[tuple[str, set[str]]]:
    rng = random.Random(SEED)
    for _ in range(QUESTIONS):
        question = text_on(rng.randrange(100), 8, rng)
        rows = superuser.execute(
            "SELECT uri FROM chunks WHERE owner_id = %s AND uri LIKE %s"
            " ORDER BY (embedding <=> %s::vector) + 0 LIMIT %s",
            (owner.id, share.like, embed(question), TOP),
        )
        yield question, {uri for (uri,) in rows}


def measure(superuser: Connection, owner: Owner, share: Share, searches: Iterable[Search]) -> list[Result]:
    visitor = Visitor.redeem(owner.db, owner.share([share.glob]).secret, "192.0.2.1")
    recalls: dict[Search, list[float]] = {search: [] for search in searches}
    seconds: dict[Search, list[float]] = {search: [] for search in recalls}
    for question, expected in right_answers(superuser, owner, share):
        for search in recalls:
            with visitor.acting():
                start = time.perf_counter()
                found = search(visitor.db, question, TOP)
                seconds[search].append(time.perf_counter() - start)
            recalls[search].append(len(expected & {chunk.uri for chunk in found}) / len(expected))
    return [Result(mean(recalls[search]), 1000 * median(seconds[search])) for search in recalls]


def main(size: int) -> None:
    with psycopg.connect(autocommit=True) as superuser, connect() as db:
        owner = Owner.sign_up(db, "recall")
        load_corpus(superuser, owner, size)
        print("| Visible |", " | ".join(SEARCHES), "|")
        print("|---" * (1 + len(SEARCHES)) + "|")
        for share in SHARES:
            results = measure(superuser, owner, share, SEARCHES.values())
            cells = (f"{result.recall:.1%}, {result.milliseconds:.0f} ms" for result in results)
            print("|", share.name, "|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
