-- The foreign keys delete these rows with their user, group or chat.
CREATE TABLE wicket.imported_columns (
    table_name text,
    row_key text[],
    columns jsonb NOT NULL,
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    messaging_group_id text REFERENCES wicket.messaging_groups ON DELETE CASCADE,
    PRIMARY KEY (table_name, row_key)
);
COMMENT ON TABLE wicket.imported_columns IS 'an imported row''s values that have no column here, kept for the operator';
CREATE INDEX imported_columns_user_id_idx ON wicket.imported_columns (user_id);
CREATE INDEX imported_columns_agent_group_id_idx ON wicket.imported_columns (agent_group_id);
CREATE INDEX imported_columns_messaging_group_id_idx ON wicket.imported_columns (messaging_group_id);
CALL wicket_private.register_table('wicket.imported_columns');
CALL wicket_private.stamp_rows('wicket.imported_columns');

GRANT SELECT, INSERT, UPDATE, DELETE ON wicket.imported_columns TO wicket_admin;

-- For scripts/import-nanoclaw.sql.
GRANT EXECUTE ON FUNCTION wicket_private.trim_space, wicket_private.trim_to_null TO wicket_admin;
