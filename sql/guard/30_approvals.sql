CREATE TABLE wicket.approvals (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    action text NOT NULL,
    actor wicket.actor NOT NULL,
    payload jsonb NOT NULL,
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE SET NULL,
    approver_user_id text REFERENCES wicket.users ON DELETE SET NULL,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN (
        'pending', 'awaiting_reason', 'approved', 'rejected', 'cancelled', 'expired', 'spent')),
    reason text,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    expires_at timestamptz NOT NULL,
    quorum integer NOT NULL DEFAULT 1 CHECK (quorum > 0),
    hold_reason text,
    rejected_by text,
    resolved_at timestamptz,
    spent_at timestamptz,
    spent_in xid8,
    actor_user_id text REFERENCES wicket.users ON DELETE SET NULL,
    actor_group_id text REFERENCES wicket.agent_groups ON DELETE SET NULL,
    is_orphaned boolean NOT NULL DEFAULT false,
    stored_at timestamptz NOT NULL,
    limits jsonb,
    original_payload jsonb,
    edited_by text,
    standing_approval_id uuid
);
COMMENT ON TABLE wicket.approvals IS 'every request that was held for a person';
COMMENT ON COLUMN wicket.approvals.agent_group_id IS 'the group whose admins may answer';
COMMENT ON COLUMN wicket.approvals.approver_user_id IS 'if set, the only user who may answer';
COMMENT ON COLUMN wicket.approvals.status IS 'as last written; wicket.approval_status() also reads the clock';
COMMENT ON COLUMN wicket.approvals.reason IS 'why it was held or, once someone has rejected it, why they did';
COMMENT ON COLUMN wicket.approvals.expires_at IS 'the deadline to answer and spend it, or to give an awaited reason';
COMMENT ON COLUMN wicket.approvals.spent_in IS 'the transaction that spent it';
COMMENT ON COLUMN wicket.approvals.limits IS 'those under which the requester was bound';
COMMENT ON COLUMN wicket.approvals.original_payload IS 'what was asked for, if an approver has edited it';
COMMENT ON COLUMN wicket.approvals.standing_approval_id IS 'the standing approval that settled it, if one did';
COMMENT ON COLUMN wicket.approvals.is_orphaned IS 'a user or group that it names was deleted; only the operator sees it';

-- These indexes are partial or lead to expires_at, so that no lookup scans approvals that have ended.
CREATE INDEX approvals_request_idx ON wicket.approvals (actor, jsonb_hash_extended(payload, 0))
WHERE status IN ('pending', 'awaiting_reason', 'approved');
CREATE INDEX approvals_open_idx ON wicket.approvals (actor, expires_at) WHERE status IN ('pending', 'awaiting_reason');
CREATE INDEX approvals_groups_open_idx ON wicket.approvals (agent_group_id) WHERE status IN ('pending', 'awaiting_reason');
CREATE INDEX approvals_expires_at_idx ON wicket.approvals (expires_at)
WHERE status IN ('pending', 'awaiting_reason', 'approved');
CREATE INDEX approvals_awaited_idx ON wicket.approvals (rejected_by) WHERE status = 'awaiting_reason';
CREATE INDEX approvals_rejected_idx ON wicket.approvals (actor, jsonb_hash_extended(coalesce(original_payload, payload), 0))
WHERE rejected_by IS NOT NULL;
CREATE INDEX approvals_session_idx ON wicket.approvals (((actor).session_id))
WHERE status IN ('pending', 'awaiting_reason', 'approved');
CREATE INDEX approvals_agents_grants_idx ON wicket.approvals (actor_group_id) WHERE status = 'approved';
CREATE INDEX approvals_users_grants_idx ON wicket.approvals (actor_user_id) WHERE status = 'approved';
CREATE INDEX approvals_agent_group_id_idx ON wicket.approvals (agent_group_id) WHERE agent_group_id IS NOT NULL;
CREATE INDEX approvals_approver_user_id_idx ON wicket.approvals (approver_user_id) WHERE approver_user_id IS NOT NULL;
CREATE INDEX approvals_actor_user_id_idx ON wicket.approvals (actor_user_id) WHERE actor_user_id IS NOT NULL;
CREATE INDEX approvals_actor_group_id_idx ON wicket.approvals (actor_group_id) WHERE actor_group_id IS NOT NULL;

CALL wicket_private.register_table('wicket.approvals');
CALL wicket_private.stamp_rows('wicket.approvals');
CALL wicket_private.fix_columns('wicket.approvals', 'id', 'action', 'actor', 'quorum', 'limits');
CALL wicket_private.feeds_cache('wicket.approvals', 'agents_grants', 'actor_group_id', cached_rows => $$status = 'approved'$$);
CALL wicket_private.feeds_cache('wicket.approvals', 'users_grants', 'actor_user_id', cached_rows => $$status = 'approved'$$);

CREATE TRIGGER keep_payload BEFORE UPDATE ON wicket.approvals FOR EACH ROW
WHEN (OLD.payload::text <> NEW.payload::text AND (OLD.status <> 'pending' OR NEW.edited_by IS NULL))
EXECUTE FUNCTION wicket_private.refuse_change(
    'an approval''s payload cannot be changed', 'An approver may edit a pending one, with wicket.approve().');

-- An orphaned answer no longer counts, or whoever next has its user's id would inherit it.
CREATE TABLE wicket.approval_answers (
    approval_id uuid REFERENCES wicket.approvals ON DELETE CASCADE,
    user_id text,
    answer text NOT NULL CHECK (answer IN ('approve', 'reject')),
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    stored_at timestamptz NOT NULL,
    is_orphaned boolean NOT NULL DEFAULT false,
    live_user_id text GENERATED ALWAYS AS (CASE WHEN NOT is_orphaned THEN user_id END) STORED
        REFERENCES wicket.users ON DELETE CASCADE,
    PRIMARY KEY (approval_id, user_id)
);
COMMENT ON TABLE wicket.approval_answers IS 'who answered each approval, and how';
COMMENT ON COLUMN wicket.approval_answers.is_orphaned IS 'its user was deleted';
CREATE INDEX approval_answers_live_user_id_idx ON wicket.approval_answers (live_user_id);

CALL wicket_private.register_table('wicket.approval_answers');
CALL wicket_private.stamp_rows('wicket.approval_answers');
CALL wicket_private.audit_changes('wicket.approval_answers', 'approval_id', '{is_orphaned,live_user_id}');

GRANT SELECT ON wicket.approvals, wicket.approval_answers TO wicket_client;
