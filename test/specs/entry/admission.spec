# A way in obeys what has committed, and no session outlives its key.

setup
{
    CREATE EXTENSION pg_wicket;
    INSERT INTO wicket.users (id) VALUES ('t:ana');
    INSERT INTO wicket.owners (id, handle) VALUES ('t:ana', 'ana');
    SELECT FROM wicket.define_visitor_role('t:ana', 'public');
    CREATE TABLE kept AS
    SELECT code, key_id FROM wicket.issue_code('t:ana', 'public'), wicket.create_owner_key('t:ana', 'laptop');
}

teardown
{
    DROP TABLE kept;
    DROP EXTENSION pg_wicket;
}

session host
step begin { BEGIN; }
step begin_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) AS bans FROM wicket.banned_ips; }
step redeem { SELECT status FROM kept, wicket.redeem_code(code, '192.0.2.1'); }
step log_in { SELECT status FROM wicket.open_owner_session('t:ana', '192.0.2.1'); }
# What verify_sigv1 does once the signature holds.
step use_key { SELECT status FROM kept, wicket_private.admit_owner('t:ana', key_id, '192.0.2.1', NULL, '1 minute'); }
step commit { COMMIT; }

session owner
step owner_begin { BEGIN; }
step ban { INSERT INTO wicket.banned_ips VALUES ('t:ana', '192.0.2.0/24'); }
step disable { UPDATE wicket.users SET disabled_at = now(); }
step delete_key { DELETE FROM wicket.owner_keypairs; }
step owner_commit { COMMIT; }
step tokens { SELECT count(*) AS tokens FROM wicket_private.tokens; }

permutation begin_repeatable ban redeem log_in commit
permutation begin_repeatable disable log_in commit
permutation begin use_key delete_key commit tokens
permutation owner_begin delete_key use_key owner_commit tokens
