CALL wicket_update.retire('wicket.define_action(text, regproc, integer, interval, regproc, regproc)');
CALL wicket_update.retire('wicket.approve(uuid)');

ALTER TABLE wicket.actions
    DROP CONSTRAINT expires_within_a_century, DROP CONSTRAINT quorum_is_positive, DROP CONSTRAINT reason_is_not_blank,
    ADD COLUMN group_key text CHECK (group_key IS NULL OR wicket_private.check_id(group_key, 'group_key')),
    ADD COLUMN permission text NOT NULL DEFAULT 'write',
    ADD COLUMN amount_key text CHECK (amount_key IS NULL OR wicket_private.check_id(amount_key, 'amount_key'));

ALTER TABLE wicket.approvals
    ADD COLUMN limits jsonb, ADD COLUMN original_payload jsonb, ADD COLUMN edited_by text, ADD COLUMN standing_approval_id uuid;
DROP INDEX wicket.approvals_spent_in_idx;

DROP INDEX wicket.approval_answers_user_id_idx;
ALTER TABLE wicket.approval_answers
    DROP CONSTRAINT approval_answers_user_id_fkey,
    ADD COLUMN is_orphaned boolean NOT NULL DEFAULT false,
    ADD COLUMN live_user_id text GENERATED ALWAYS AS (CASE WHEN NOT is_orphaned THEN user_id END) STORED
        REFERENCES wicket.users ON DELETE CASCADE;
