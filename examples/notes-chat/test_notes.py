"""Needs a database in which setup.sql has just run, and a superuser as PGUSER."""

import unittest
from unittest import mock
from uuid import uuid4

import psycopg

import recall
import retrieval
from demo import NOTES
from notes import Owner, RefusedError, Visitor, connect
from retrieval import Chunk

IP = "192.0.2.7"
SHARED = {"notes://work/billing", "notes://work/search"}


def uris(chunks: list[Chunk]) -> set[str]:
    return {chunk.uri for chunk in chunks}


def index_scans(db: psycopg.Connection, index: str) -> int:
    [(count,)] = db.execute("SELECT pg_stat_get_xact_numscans(%s::regclass)", (index,))
    return int(count)


class SharingTest(unittest.TestCase):
    def setUp(self) -> None:
        self.db = self.enterContext(connect())
        self.ana, other = (Owner.sign_up(self.db, uuid4().hex) for _ in range(2))
        for uri, text in NOTES.items():
            self.ana.save(uri, text)
        other.save("notes://work/elsewhere", "Another owner's billing rewrite.")
        self.code = self.ana.share(["notes://work/**"], but=["notes://work/private/**"], max_turns=3)
        self.visitor = Visitor.redeem(self.db, self.code.secret, IP)

    def test_the_closest_chunk_comes_first(self) -> None:
        self.assertEqual(self.visitor.ask("Who LED the billing rewrite?")[0].body, "I led the billing rewrite.")

    def test_only_permitted_chunks_are_found(self) -> None:
        self.assertEqual(uris(self.visitor.ask(NOTES["notes://work/private/salary"], count=100)), SHARED)
        self.assertEqual(uris(self.visitor.ask("?", count=100)), SHARED)

    def test_an_owner_finds_all_of_its_own(self) -> None:
        with self.ana.acting():
            self.assertEqual(uris(retrieval.nearest(self.db, "billing", 100)), set(NOTES))
            self.assertEqual(uris(retrieval.matching(self.db, "salary", 100)), {"notes://work/private/salary"})

    def test_saving_again_replaces_a_note(self) -> None:
        self.ana.save("notes://work/billing", "Billing moved to Rust.\r\n\r\nBilling is fast.\r\n")
        bodies = [chunk.body for chunk in self.visitor.search("billing")]
        self.assertEqual(bodies, ["Billing moved to Rust.", "Billing is fast."])

    def test_a_code_works_as_typed(self) -> None:
        visitor = Visitor.redeem(self.db, self.code.secret.lower().replace("-", " "), IP)
        self.assertEqual(uris(visitor.ask("billing")), SHARED)

    def test_turns_run_out(self) -> None:
        for _ in range(3):
            self.visitor.ask("billing")
        with self.assertRaisesRegex(RefusedError, "turn_quota_reached"):
            self.visitor.ask("billing")

    def test_a_rotation_ends_the_session_and_the_old_code(self) -> None:
        self.assertEqual(uris(self.visitor.ask("billing")), SHARED)
        rotated = self.ana.rotate(self.code)
        for request in (self.visitor.ask, self.visitor.search):
            with self.assertRaisesRegex(RefusedError, "session_ended"):
                request("billing")
        with self.assertRaisesRegex(RefusedError, "invalid"):
            Visitor.redeem(self.db, self.code.secret, IP)
        self.assertEqual(uris(Visitor.redeem(self.db, rotated.secret, IP).ask("billing")), SHARED)

    def test_a_rotation_reaches_an_open_transaction(self) -> None:
        with connect() as elsewhere, self.assertRaisesRegex(RefusedError, "session_ended"), self.visitor.acting():
            Owner(elsewhere, self.ana.id).rotate(self.code)
            retrieval.nearest(self.db, "billing", 3)

    def test_full_text_search_finds_only_permitted_chunks(self) -> None:
        self.assertEqual(self.visitor.search("rewrites"), [("notes://work/billing", "I led the billing rewrite.")])
        self.assertEqual(self.visitor.search("salary"), [])

    def test_the_search_function_gives_no_hidden_id_away(self) -> None:
        with self.visitor.acting():
            ids = self.db.execute("SELECT matching_chunks(plainto_tsquery('english', 'rewrite'))").fetchall()
        self.assertEqual(len(ids), 1)

    def test_no_one_bound_is_an_error_whether_or_not_a_word_occurs(self) -> None:
        for word in ("salary", "zebra"):
            with self.assertRaises(psycopg.errors.InvalidAuthorizationSpecification):
                self.db.execute("SELECT matching_chunks(plainto_tsquery('english', %s))", (word,))


class LargeCorpusTest(unittest.TestCase):
    superuser: psycopg.Connection
    owner: Owner

    @classmethod
    def setUpClass(cls) -> None:
        cls.superuser = cls.enterClassContext(psycopg.connect(autocommit=True))
        cls.owner = Owner.sign_up(cls.enterClassContext(connect()), uuid4().hex)
        recall.load_corpus(cls.superuser, cls.owner, 20_000)

    def test_the_recipe_keeps_recall_at_95_percent_where_the_index_alone_does_not(self) -> None:
        for share in recall.SHARES:
            with self.subTest(share.name):
                searches = (retrieval.nearest, retrieval.nearest_by_index)
                recipe, default = recall.measure(self.superuser, self.owner, share, searches)
                self.assertGreaterEqual(recipe.recall, 0.95)
                if share.name != "100%":
                    self.assertLess(default.recall, 0.6)

    def test_the_recipe_answers_from_the_index_when_enough_is_visible(self) -> None:
        db = self.owner.db
        visitor = Visitor.redeem(db, self.owner.share(["notes://*/0??/*"]).secret, IP)
        with visitor.acting(), mock.patch("retrieval.nearest_exactly") as exact:
            before = index_scans(db, "chunks_embedding")
            self.assertEqual(len(retrieval.nearest(db, "t7w7", 3)), 3)
            self.assertEqual(index_scans(db, "chunks_embedding"), before + 1)
        exact.assert_not_called()

    def test_only_the_search_function_uses_the_full_text_index(self) -> None:
        db = self.owner.db
        visitor = Visitor.redeem(db, self.owner.share(["notes://*/0??/*"]).secret, IP)
        with visitor.acting():
            before = index_scans(db, "chunks_words")
            plain = db.execute("SELECT uri FROM chunks WHERE words @@ plainto_tsquery('english', 't7w7')").fetchall()
            self.assertEqual(index_scans(db, "chunks_words"), before)
            found = retrieval.matching(db, "t7w7", 1000)
            self.assertEqual(index_scans(db, "chunks_words"), before + 1)
        self.assertTrue(plain)
        self.assertEqual(uris(found), {uri for (uri,) in plain})
