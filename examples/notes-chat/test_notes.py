"""Needs a database in which setup.sql has just run, and a superuser as PGUSER."""

import unittest
from uuid import uuid4

import psycopg

import retrieval
from demo import NOTES
from embedding import embed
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

    def test_no_one_bound_is_an_error_whether_or_not_a_word_occurs(self) -> None:
        for word in ("salary", "zebra"):
            with self.assertRaises(psycopg.errors.InvalidAuthorizationSpecification):
                retrieval.matching(self.db, word, 10)


class LargeCorpusTest(unittest.TestCase):
    """5,000 chunks in 100 folders."""

    owner: Owner

    @classmethod
    def setUpClass(cls) -> None:
        cls.owner = Owner.sign_up(cls.enterClassContext(connect()), uuid4().hex)
        with psycopg.connect(autocommit=True) as superuser, superuser.cursor() as cursor:
            with cursor.copy("COPY chunks (owner_id, uri, body, embedding) FROM STDIN") as copy:
                for number in range(5000):
                    body = f"topic{number % 37} word{number} word{number // 7}"
                    copy.write_row((cls.owner.id, f"notes://{number % 100:02}/{number}", body, embed(body)))
            superuser.execute("VACUUM ANALYZE chunks")

    def visitor(self, glob: str) -> Visitor:
        return Visitor.redeem(self.owner.db, self.owner.share([glob]).secret, IP)

    def test_a_visitor_gets_as_many_chunks_as_it_asks_for_however_few_it_may_read(self) -> None:
        for glob in ("notes://07/**", "notes://?7/**", "notes://**"):
            with self.subTest(glob):
                self.assertEqual(len(self.visitor(glob).ask("topic3", count=10)), 10)

    def test_full_text_search_uses_its_index(self) -> None:
        db = self.owner.db
        with self.visitor("notes://**").acting():
            before = index_scans(db, "chunks_words")
            self.assertEqual(uris(retrieval.matching(db, "word4321", 10)), {"notes://21/4321"})
            self.assertEqual(index_scans(db, "chunks_words"), before + 1)
