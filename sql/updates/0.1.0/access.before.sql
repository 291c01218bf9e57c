CALL wicket_update.retire(
    'wicket.can_access_agent_group(text, text)', 'wicket.explain_access(text, text)', 'wicket.accessible_agent_groups(text)',
    'wicket.who_can_access(text)', 'wicket.create_agent_group(text, text, text, text)');

DROP INDEX wicket.users_disabled_idx;

ALTER TABLE wicket.agent_groups
    ADD COLUMN parent_id text,
    ALTER folder DROP NOT NULL,
    DROP CONSTRAINT agent_groups_folder_check,
    ADD CHECK (folder IS NULL OR wicket_private.check_id(folder, 'folder'));

ALTER TABLE wicket.user_roles
    ADD COLUMN role_id uuid,
    DROP CONSTRAINT role_is_owner_or_admin,
    ADD CONSTRAINT members_are_kept_apart CHECK (role <> 'member');


CALL wicket_update.retire('wicket.act_as_agent(text, text, text)');
