# A session that is opened while its rights are being taken away does not keep them.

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
	INSERT INTO wicket.capabilities (id) VALUES ('book');
	DO $$ BEGIN PERFORM wicket.define_visitor_role('t:ana', 'guest', ARRAY['book']); END $$;
	DO $$ BEGIN PERFORM wicket.define_visitor_role('t:ana', 'public', ARRAY['book']); END $$;
	CREATE TABLE issued AS SELECT * FROM wicket.issue_code('t:ana', 'guest');
	CREATE TABLE visits (token text);
	CREATE TABLE member (member_key text);
	GRANT SELECT ON issued, visits TO wicket_client;
}

teardown
{
	DROP TABLE issued, visits, member;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session visitor
step begin { BEGIN; }
step begin_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM issued; }
step enter
{
	WITH visit AS (SELECT v.* FROM issued, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code)) AS v),
	     kept AS (INSERT INTO visits SELECT token FROM visit)
	SELECT status FROM visit;
}
step enter_public { INSERT INTO visits SELECT token FROM wicket_private.admit_public_visitor('t:ana'); }
step enter_again
{
	WITH visit AS (SELECT v.* FROM issued, member, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code), NULL, member_key) AS v),
	     kept AS (INSERT INTO visits SELECT token FROM visit)
	SELECT status FROM visit;
}
step seat { INSERT INTO member SELECT member_key FROM issued, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code)); }
step entered { COMMIT; }
step bind { BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL ROLE wicket_client; SELECT wicket.act_as_token(token) FROM visits; }
step ask { SELECT wicket.can_use('book'); }
step leave { ROLLBACK; }

session owner
setup { SET ROLE wicket_admin; BEGIN; }
step rotate { SELECT wicket.rotate_code(code_id) <> code AS rotated FROM issued; }
step revoke { SELECT wicket.revoke_code(code_id) FROM issued; }
step narrow { SELECT wicket.narrow_code(code_id, ARRAY['book']) FROM issued; }
step block { SELECT wicket.block_member(id) FROM wicket.code_members; }
step free_seats { SELECT wicket.rotate_code(code_id, free_seats => true) <> code AS rotated FROM issued; }
step count_seats { SELECT seats FROM wicket.codes; }
step switch_off { INSERT INTO wicket.capability_settings VALUES ('t:ana', 'book', false); }
step switch_on { DELETE FROM wicket.capability_settings; }
step disable { UPDATE wicket.users SET disabled_at = now(); }
step enable { UPDATE wicket.users SET disabled_at = NULL; }
step done { COMMIT; }

session installer
step last_permutation { CREATE TABLE is_last (); }

# With no change, the session works.
permutation begin enter entered done bind ask leave

# Neither transaction sees the other.
permutation begin enter rotate done entered bind leave
permutation rotate begin enter entered done bind leave
permutation begin enter revoke done entered bind leave
permutation begin enter switch_off done entered switch_on bind leave
permutation switch_off begin enter entered done switch_on bind leave
permutation begin enter disable done enable entered bind leave

# The visitor's snapshot is older than the change.
permutation begin_repeatable rotate done enter entered
permutation begin_repeatable revoke done enter entered
permutation begin_repeatable disable done enter entered
permutation begin_repeatable switch_off done enter entered bind ask leave

# A session without a code: with no change, and then across a switch-off.
permutation begin enter_public entered done bind ask leave
permutation begin enter_public switch_off done entered switch_on bind leave
permutation switch_off begin enter_public entered done switch_on bind leave

# The visitor is already bound.
permutation enter bind ask switch_off ask done ask leave

# Narrowing, blocking and freeing seats miss no one who is coming in.
permutation begin enter narrow done entered bind leave
permutation seat begin enter_again block done entered bind leave
permutation seat begin_repeatable block done enter_again entered bind leave
permutation last_permutation begin enter free_seats entered done count_seats
