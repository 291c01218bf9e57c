-- 2,000 partitions under 20 parents, each made in a transaction that fits the lock table.
SELECT format('CREATE TABLE bench.events_%s (group_id text, n integer) PARTITION BY LIST (n); ', parent)
       || string_agg(format('CREATE TABLE bench.events_%1$s_%2$s PARTITION OF bench.events_%1$s FOR VALUES IN (%2$s)', parent, n), '; ')
FROM generate_series(1, bench.scaled(20)) AS parent, generate_series(1, 100) AS n GROUP BY parent \gexec

CREATE FUNCTION bench.migrate() RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    CREATE TABLE bench.migrated (id integer, body varchar(40));
    ALTER TABLE bench.migrated ADD note integer;
    ALTER TABLE bench.migrated RENAME note TO remark;
    CREATE VIEW bench.migrated_view AS TABLE bench.migrated;
    GRANT SELECT ON bench.migrated TO wicket_host;
    DROP VIEW bench.migrated_view;
    DROP TABLE bench.migrated;
    RETURN true;
END
$$;
