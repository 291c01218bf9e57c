# Past the tenth failure nothing tells a right code from a wrong one. A lock on
# the codes holds each guess in its lookup.

setup
{
    CREATE EXTENSION pg_wicket;
    INSERT INTO wicket.users (id) VALUES ('t:ana');
    INSERT INTO wicket.owners (id, handle) VALUES ('t:ana', 'ana');
    SELECT FROM wicket.define_visitor_role('t:ana', 'public');
    CREATE TABLE kept AS SELECT code FROM wicket.issue_code('t:ana', 'public');
    SELECT FROM wicket.clear_lockout('192.0.2.10');
}

teardown
{
    DROP TABLE kept;
    DROP EXTENSION pg_wicket;
}

session lucky
step right_code { SELECT status FROM kept, wicket.redeem_code(code, '192.0.2.10'); }

session unlucky
step wrong_code { SELECT status FROM wicket.redeem_code('WRONG', '192.0.2.10'); }

session others
step hold_lookups { BEGIN; LOCK wicket_private.code_secrets; }
step fail_ten_times
{
    SELECT status, count(*) FROM generate_series(1, 10) AS n, wicket.redeem_code(n::text, '192.0.2.10') GROUP BY 1;
}
step commit { COMMIT; }

# Guesses that began before the lockout get no answer after it.
permutation hold_lookups right_code wrong_code(right_code) fail_ten_times commit

# Those that begin after it are not even looked up.
permutation hold_lookups fail_ten_times right_code wrong_code commit
