# Protection and deleted ids hold against transactions that overlap the change.
setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('sales', 'Sales', 'sales');
	CREATE TABLE notes (g text);
	CREATE TABLE later (g text, body text);
	GRANT INSERT ON notes TO wicket_host;
	SELECT wicket.protect_by_agent_group('notes', 'g');
}
teardown
{
	DROP TABLE notes, later CASCADE;
	DROP EXTENSION pg_wicket;
}

session writer
setup { SET client_min_messages = error; }
step write { BEGIN; SET LOCAL ROLE wicket_host; SELECT FROM wicket.act_as_agent('sales'); INSERT INTO notes VALUES ('sales'); }
step begin_view { BEGIN; CREATE VIEW v AS TABLE later; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session operator
setup { SET client_min_messages = error; }
step delete { DELETE FROM wicket.agent_groups; }
step protect { SELECT FROM wicket.protect_by_agent_group('later', 'g'); }
step declare { CREATE VIEW v AS SELECT FROM later; DO 'BEGIN PERFORM wicket.declare_unprotected(''v'', ''open''); END'; }
step inherit { CREATE TABLE child () INHERITS (later); }
step inherit_again { CREATE TABLE grandchild () INHERITS (child); }

session other
setup { SET client_min_messages = warning; }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; }
step create { INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('sales', 'New', 'new'); }
step view { CREATE VIEW v AS TABLE later; }
step try
{
	DO $$
	DECLARE
		change text;
	BEGIN
		FOREACH change IN ARRAY ARRAY[
			'ALTER TABLE later DROP COLUMN g CASCADE', 'ALTER TABLE later ALTER body TYPE text USING 1',
			'CREATE TABLE child () INHERITS (later)', 'DROP TABLE later CASCADE', 'SELECT wicket.unprotect(''later'')',
			'ALTER VIEW v RENAME TO w', 'DROP VIEW v', 'CREATE TEMP TABLE other (); DROP TABLE other']
		LOOP
			BEGIN
				EXECUTE change;
				RAISE 'allowed';
			EXCEPTION WHEN OTHERS THEN
				RAISE WARNING '%: % %', change, SQLSTATE, SQLERRM;
			END;
		END LOOP;
	END
	$$;
}
step options_change { SELECT FROM wicket.protect_by_agent_group('later', 'g', read_permission => 'manage'); }
step unprotect { SELECT FROM wicket.unprotect('later'); }
step end { COMMIT; }
step options { SELECT reloptions FROM pg_class WHERE relname = 'v'; }

permutation write delete create commit
permutation write delete create rollback
permutation snapshot write commit delete create end
permutation begin_view protect commit options
permutation snapshot protect view end options
permutation snapshot protect declare try end
permutation protect snapshot inherit options_change end
permutation protect inherit snapshot inherit_again unprotect end
