UPDATE wicket.actions SET may_answer = 'wicket_private.may_admit', may_answer_owner = on_resolved_owner
WHERE may_answer IS NULL AND on_resolved IN ('wicket_private.resolve_sender', 'wicket_private.resolve_channel');

CALL wicket_update.retire(
    'wicket.declare_channel(text, boolean, jsonb, text)',
    'wicket.route_message(text, text, text, text, boolean, boolean, text, text, text, jsonb, text)');

ALTER TABLE wicket.messaging_groups DROP CONSTRAINT messaging_groups_platform_id_check;
ALTER TABLE wicket.sessions DROP CONSTRAINT sessions_thread_id_check;
ALTER TABLE wicket.messaging_group_agents ADD COLUMN pattern_template text;
ALTER TABLE wicket_private.held_messages ADD COLUMN content_id uuid;
