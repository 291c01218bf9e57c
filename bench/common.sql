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
