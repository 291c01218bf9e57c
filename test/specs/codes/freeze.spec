# A role that is edited or deleted while a code is being issued.

# The permutations share one installation; see docs/development.md.
setup
{
	CREATE EXTENSION IF NOT EXISTS pg_wicket;
	SET LOCAL session_replication_role = replica;
	TRUNCATE wicket.users, wicket.agent_groups, wicket.audit_log, wicket_private.locks, wicket.capabilities
	RESTART IDENTITY CASCADE;
}

setup
{
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.owners VALUES ('t:ana', 'ana');
	INSERT INTO wicket.capabilities (id) VALUES ('old'), ('new');
	DO $$ BEGIN PERFORM wicket.define_visitor_role('t:ana', 'guest', ARRAY['old'], corpus_uris => ARRAY['old']); END $$;
}

teardown
{
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session editor
setup { SET ROLE wicket_admin; BEGIN; }
# Holds the issuer up at the globs, so that the edit commits while it is freezing.
step lock_globs { LOCK wicket.role_corpus_uris; }
step edit { SELECT wicket.define_visitor_role('t:ana', 'guest', ARRAY['new'], corpus_uris => ARRAY['new']) IS NOT NULL AS edited; }
step delete { DELETE FROM wicket.roles; }
step editor_commits { COMMIT; }

session issuer
setup { SET ROLE wicket_admin; BEGIN; }
step issue { SELECT count(*) FROM wicket.issue_code('t:ana', 'guest'); }
step issuer_commits { COMMIT; }
step frozen { SELECT capabilities = corpus_uris AS unmixed FROM wicket.role_snapshots; }
step which { SELECT capabilities FROM wicket.role_snapshots; }

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation edit issue editor_commits issuer_commits frozen which
permutation edit editor_commits issue issuer_commits frozen which
permutation lock_globs issue edit editor_commits issuer_commits frozen
permutation issue delete issuer_commits editor_commits which
permutation last_permutation delete issue editor_commits issuer_commits which
