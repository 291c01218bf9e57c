\echo Use "CREATE EXTENSION pg_wicket" or "ALTER EXTENSION pg_wicket UPDATE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

