-- What an application may have built on 0.1.0, beyond that release's fixtures.
CREATE SCHEMA app;
GRANT USAGE ON SCHEMA app TO wicket_client;

CREATE VIEW app.reach WITH (security_barrier) AS
SELECT u.id, wicket.can_access_agent_group(u.id, 'one'), e.*,
       ARRAY(SELECT agent_group_id FROM wicket.accessible_agent_groups(u.id) ORDER BY 1) AS groups,
       ARRAY(SELECT user_id FROM wicket.who_can_access('one') ORDER BY 1) AS users
FROM wicket.users AS u, wicket.explain_access(u.id, 'one') AS e;

CREATE FUNCTION app.reaches(text, text) RETURNS boolean LANGUAGE sql STABLE RETURN wicket.can_access_agent_group($1, $2);
CREATE PROCEDURE app.sign_up(id text) LANGUAGE sql
BEGIN ATOMIC
    SELECT wicket.create_agent_group(id, id, id), wicket.issue_token();
END;

CREATE TABLE app.drafts (
    team text,
    author text DEFAULT (wicket.current_actor()).user_id,
    by_admin boolean DEFAULT wicket.can_access_agent_group('f:admin', 'one'));
INSERT INTO app.drafts VALUES ('one', 'f:admin'), ('two', 'f:owner');
ALTER TABLE app.drafts ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON app.drafts USING (wicket.can_access_agent_group(team))
WITH CHECK (wicket.can_access_agent_group(author, team));
GRANT SELECT, INSERT ON app.drafts TO wicket_host;

CREATE FUNCTION app.welcome() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';

-- 0.1.0 left a later partition, a later child and a superuser's views open.
CREATE TABLE app.events (team text, cents integer) PARTITION BY LIST (cents);
CREATE TABLE app.early PARTITION OF app.events FOR VALUES IN (1);
CREATE TABLE app.pages (owner_id text, uri text);
INSERT INTO app.events VALUES ('one', 1), ('two', 1), ('gone', 1);
SELECT wicket.protect_by_agent_group('app.events', 'team'), wicket.guard_table('app.events', 'pay', '{cents}'),
       wicket.protect_by_corpus('app.pages', 'owner_id', 'uri');
SELECT wicket.create_agent_group('gone', 'Gone', 'gone');
DELETE FROM wicket.agent_groups WHERE id = 'gone';
CREATE TABLE app.late (team, cents) AS VALUES ('one', 2), ('two', 2);
ALTER TABLE app.events ATTACH PARTITION app.late DEFAULT;
CREATE TABLE app.old_pages () INHERITS (app.pages);
CREATE VIEW app.all_events AS TABLE app.events;
CREATE MATERIALIZED VIEW app.event_copy AS TABLE app.events;
GRANT SELECT, INSERT ON app.events, app.late, app.all_events, app.event_copy TO wicket_host;

UPDATE wicket.actions SET expires_in = '1 day' WHERE name = 'senders.admit';
SELECT wicket.declare_unguarded('sql.write', 'a name that 0.2.0 takes');
