"""Chat with my notes: an owner shares some of them by a code, and visitors ask questions."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import psycopg
from psycopg import Connection

import retrieval
from embedding import embed
from retrieval import Chunk


class RefusedError(Exception):
    """The visitor was turned away. The message is pg_wicket's status or reason, or "session_ended"."""


class Code(NamedTuple):
    id: UUID
    secret: str


def connect(user: str = "notes_app") -> Connection:
    """The server and database come from libpq's PG* variables."""
    return psycopg.connect(user=user, autocommit=True)


@dataclass(frozen=True)
class Owner:
    db: Connection
    id: str

    @classmethod
    def sign_up(cls, db: Connection, handle: str) -> "Owner":
        with db.transaction():
            [(user_id,)] = db.execute("SELECT wicket.ensure_user('web', %s)", (handle,))
            db.execute("INSERT INTO wicket.owners (id, handle) VALUES (%s, %s)", (user_id, handle))
        return cls(db, user_id)

    @contextmanager
    def acting(self) -> Iterator[None]:
        with self.db.transaction():
            self.db.execute("SELECT wicket.act_as_user(%s)", (self.id,))
            yield

    def save(self, uri: str, text: str) -> None:
        """Adds or replaces a note, with a chunk for each paragraph."""
        paragraphs = filter(None, map(str.strip, re.split(r"\n\s*\n", text)))
        with self.acting(), self.db.cursor() as cursor:
            cursor.execute("DELETE FROM chunks WHERE uri = %s", (uri,))
            cursor.executemany(
                "INSERT INTO chunks (owner_id, uri, body, embedding) VALUES (%s, %s, %s, %s)",
                [(self.id, uri, body, embed(body)) for body in paragraphs],
            )

    def share(self, globs: Sequence[str], but: Sequence[str] = (), max_turns: int | None = None) -> Code:
        with self.acting():
            self.db.execute(
                "SELECT wicket.define_visitor_role(%s, 'reader', corpus_uris => %s)", (self.id, list(globs))
            )
            [(code_id, secret)] = self.db.execute(
                "SELECT code_id, code FROM wicket.issue_code(%s, 'reader', deny_corpus => %s, max_turns => %s)",
                (self.id, list(but), max_turns),
            )
        return Code(code_id, secret)

    def rotate(self, code: Code) -> Code:
        with self.acting():
            [(secret,)] = self.db.execute("SELECT wicket.rotate_code(%s)", (code.id,))
        return Code(code.id, secret)


@dataclass(frozen=True)
class Visitor:
    db: Connection
    token: str

    @classmethod
    def redeem(cls, db: Connection, code: str, ip: str) -> "Visitor":
        [(status, token)] = db.execute("SELECT status, token FROM wicket.redeem_code(%s, %s)", (code, ip))
        if status != "ok":
            raise RefusedError(status)
        return cls(db, token)

    @contextmanager
    def acting(self) -> Iterator[None]:
        try:
            with self.db.transaction():
                self.db.execute("SELECT wicket.act_as_token(%s)", (self.token,))
                yield
        except psycopg.errors.InvalidAuthorizationSpecification as error:
            raise RefusedError("session_ended") from error

    def ask(self, question: str, count: int = 3) -> list[Chunk]:
        """Takes a turn, and returns the chunks that a model may answer from."""
        # The turn commits first, since the code's other visitors wait for that.
        with self.acting():
            [(effect, reason)] = self.db.execute("SELECT effect, reason FROM wicket.take_turn()")
        if effect != "allow":
            raise RefusedError(reason)
        with self.acting():
            return retrieval.nearest(self.db, question, count)

    def search(self, words: str, count: int = 10) -> list[Chunk]:
        with self.acting():
            return retrieval.matching(self.db, words, count)
