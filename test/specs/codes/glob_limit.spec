# Two transactions add globs to one role, and together would pass the limit.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.owners VALUES ('t:ana', 'ana');
	INSERT INTO wicket.roles (owner_id, name) VALUES ('t:ana', 'public');
}

teardown { DROP EXTENSION pg_wicket; }

session first
setup { BEGIN; }
step add_many { INSERT INTO wicket.role_corpus_uris SELECT id, n::text FROM wicket.roles, generate_series(1, 10000) AS n; }
step commit { COMMIT; }

session second
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step add_one { INSERT INTO wicket.role_corpus_uris SELECT id, 'more' FROM wicket.roles; }
step rollback { ROLLBACK; }

permutation add_many add_one commit
permutation repeatable_read add_many add_one commit rollback
