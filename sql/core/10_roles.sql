-- Roles belong to the cluster, so another database may have made them already, or
-- be making them now.
DO $$
DECLARE
    ladder constant name[] := '{wicket_client,wicket_host,wicket_admin}';
BEGIN
    FOR step IN 1 .. cardinality(ladder) LOOP
        BEGIN
            IF to_regrole(ladder[step]) IS NULL THEN
                EXECUTE format('CREATE ROLE %I NOLOGIN', ladder[step]);
            END IF;
            IF step > 1 AND NOT pg_has_role(ladder[step], ladder[step - 1], 'MEMBER') THEN
                EXECUTE format('GRANT %I TO %I', ladder[step - 1], ladder[step]);
            END IF;
        EXCEPTION WHEN unique_violation OR duplicate_object THEN
            NULL;
        END;
    END LOOP;
END
$$;

CREATE SCHEMA wicket;
COMMENT ON SCHEMA wicket IS 'pg_wicket: who may do what';
GRANT USAGE ON SCHEMA wicket TO wicket_client;

-- Policies and views reach private functions without USAGE on their schema, so
-- EXECUTE there does not let a host or a client call one by name.
CREATE SCHEMA wicket_private;
COMMENT ON SCHEMA wicket_private IS 'pg_wicket internals: may change in any release';
GRANT USAGE ON SCHEMA wicket_private TO wicket_admin;

