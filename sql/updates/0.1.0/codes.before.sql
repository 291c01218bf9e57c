ALTER TABLE wicket.owners ADD COLUMN agent_group_id text REFERENCES wicket.agent_groups ON DELETE SET NULL;
ALTER TABLE wicket.code_members ADD COLUMN blocked_at timestamptz;
ALTER TABLE wicket_private.visitor_sessions ADD COLUMN ip inet, ADD COLUMN turns_taken bigint NOT NULL DEFAULT 0;
CALL wicket_update.retire('wicket.rotate_code(uuid)');
ALTER TABLE wicket.owners ADD COLUMN max_public_turns integer DEFAULT 50;
ALTER TABLE wicket.code_members ADD COLUMN returned_at timestamptz;
ALTER TABLE wicket.prompts DROP CONSTRAINT prompts_body_check;
ALTER TABLE wicket.skills DROP CONSTRAINT skills_prompt_check;

DROP FUNCTION wicket_update.no_visit, wicket_update.start_visit, wicket_update.admit_visitor, wicket_update.admit_public_visitor;
DROP TYPE wicket_private.visit;
