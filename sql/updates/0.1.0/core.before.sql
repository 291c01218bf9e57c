-- 0.1.0 took on the installer's default privileges. On sequences and private tables they
-- did not reach pg_init_privs, and so look like the application's own grants.
-- sql/begin.sql has lifted them for now, and left a list.
DELETE FROM wicket_update.privileges AS c
USING jsonb_to_recordset(current_setting('pg_wicket_script.lifted')::jsonb) AS lifted (is_granted boolean, privilege text, grantee text)
WHERE c.kind = 'TABLE' AND lifted.is_granted AND lifted.grantee = wicket_private.grantee_name(c.grantee)
  AND lifted.privilege IN (c.privilege || ' ON TABLES', c.privilege || ' ON SEQUENCES')
  AND c.name ~ '^wicket_private[.]|_seq$';

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP POLICY %I ON %s', polname, polrelid::regclass) FROM pg_policy
        WHERE wicket_update.is_member('pg_class'::regclass, polrelid)
          AND polname = ANY ('{admins, admins_and_self_read, admins_edit, admins_read, admins_rename, approvers_read,
                               by_index, global_admins, global_agents_read, granters, host, host_and_global_admins_read,
                               host_inserts, host_reads, members_read, operator, own_agent_reads, owners_read,
                               read_with_approval, requester_reads, self_and_admins_read, self_reads, self_updates,
                               tenant, unscoped_admins_read}')
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;
CALL wicket_update.retire_private_routines();

ALTER TABLE wicket.audit_log ADD COLUMN agent_group_id text, ADD COLUMN organisation_id text;


CALL wicket_update.retire('wicket.issue_token(interval)');
ALTER TABLE wicket_private.tokens ADD COLUMN parent_hash bytea, ADD COLUMN limits jsonb;
