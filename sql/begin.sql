\echo Use "CREATE EXTENSION pg_wicket" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

