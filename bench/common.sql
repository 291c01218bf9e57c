-- What every data set starts from. The settings are compiled into the
-- functions, so that a query that calls one pays for no look-up.
CREATE EXTENSION pg_wicket;
CREATE SCHEMA bench;
GRANT USAGE ON SCHEMA bench TO PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA bench GRANT ALL ON TABLES TO PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA bench GRANT ALL ON SEQUENCES TO PUBLIC;

CREATE FUNCTION bench.scaled(full_size bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN greatest(1, round(full_size * :scale));
COMMENT ON FUNCTION bench.scaled IS 'a count at this database''s scale';

CREATE FUNCTION bench.pick(n bigint, salt integer, choices bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN (hashint8extended(n, :seed::bigint * 1000 + salt) & 9223372036854775807) % choices + 1;
COMMENT ON FUNCTION bench.pick IS 'a random number from 1 to choices, fixed by the seed, n and the salt';

CREATE FUNCTION bench.id(prefix text, n bigint) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE :'ids' WHEN 'short' THEN prefix || n::text ELSE md5(prefix || n::text)::uuid::text END;
COMMENT ON FUNCTION bench.id IS 'the nth id of a series: short, or a UUID';

CREATE FUNCTION bench.user_id(n bigint) RETURNS text
LANGUAGE sql IMMUTABLE RETURN 'web:' || bench.id('u', n);
COMMENT ON FUNCTION bench.user_id IS 'the nth user''s id';

CREATE FUNCTION bench.group_id(n bigint) RETURNS text
LANGUAGE sql IMMUTABLE RETURN bench.id('g', n);
COMMENT ON FUNCTION bench.group_id IS 'the nth agent group''s id';

-- The write loads change these, which no row asks about.
CREATE TABLE bench.unrelated (n bigint);
INSERT INTO wicket.users (id) VALUES ('spare:1');
INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('spare', 'Spare', 'spare');

-- For hand-written SQL that writes the same rows as a workflow.
CREATE PROCEDURE bench.copy_tables(VARIADIC originals regclass[]) LANGUAGE plpgsql AS $$
DECLARE
    original record;
    foreign_key text;
BEGIN
    FOR original IN SELECT oid::regclass AS tbl, relname FROM pg_class WHERE oid = ANY (originals)
                    ORDER BY array_position(originals, oid::regclass) LOOP
        EXECUTE format('CREATE TABLE bench.%I (LIKE %s INCLUDING ALL EXCLUDING CONSTRAINTS)', original.relname, original.tbl);
        IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = original.tbl AND attname = 'stored_at') THEN
            EXECUTE format('ALTER TABLE bench.%I ALTER stored_at SET DEFAULT now()', original.relname);
        END IF;
        FOR foreign_key IN
            SELECT replace(pg_get_constraintdef(k.oid), k.confrelid::regclass || '(',
                           coalesce(to_regclass('bench.' || c.relname), k.confrelid::regclass) || '(')
            FROM pg_constraint AS k JOIN pg_class AS c ON c.oid = k.confrelid WHERE k.conrelid = original.tbl AND k.contype = 'f'
        LOOP
            EXECUTE format('ALTER TABLE bench.%I ADD %s', original.relname, foreign_key);
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE bench.copy_tables IS 'makes empty copies, with their indexes and foreign keys but no trigger, check or policy';
