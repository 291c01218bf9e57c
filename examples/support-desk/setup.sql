-- Run as a superuser, in a new database.
CREATE EXTENSION pg_wicket;
CREATE ROLE desk_admin LOGIN IN ROLE wicket_admin;
CREATE ROLE desk_app LOGIN IN ROLE wicket_host;
GRANT CREATE ON SCHEMA public TO desk_admin;

SET ROLE desk_admin;

CREATE TABLE tickets (
    id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    org_id text NOT NULL,
    subject text NOT NULL,
    is_open boolean NOT NULL DEFAULT true
);
CREATE TABLE credits (ticket_id integer NOT NULL REFERENCES tickets, cents integer NOT NULL CHECK (cents > 0));
CREATE INDEX ON tickets (org_id);
CREATE INDEX ON credits (ticket_id);

GRANT SELECT ON tickets, credits TO wicket_client;
GRANT UPDATE (is_open) ON tickets TO desk_app;
GRANT INSERT ON credits TO desk_app;
SELECT wicket.protect_by_agent_group('tickets', 'org_id'), wicket.protect_by_parent('credits', 'ticket_id');

-- Each tool is an action. An actor that lacks its permission, which is "write" unless named, is not offered it.
CREATE FUNCTION decide_routine(wicket.actor, jsonb) RETURNS wicket.decision
LANGUAGE sql IMMUTABLE RETURN wicket.allow('routine');
SELECT wicket.define_action('run_sql', 'decide_routine', permission => 'read');
SELECT wicket.define_action('close_ticket', 'decide_routine');

CREATE FUNCTION decide_credit(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE plpgsql STABLE AS $$
DECLARE
    credit constant credits := jsonb_populate_record(NULL::credits, payload);
BEGIN
    RETURN CASE
        -- Row-level security holds here too, so another organisation's ticket is not found.
        WHEN NOT EXISTS (SELECT FROM tickets WHERE id = credit.ticket_id) THEN wicket.deny('no such ticket')
        WHEN credit.cents NOT BETWEEN 1 AND 50000 THEN wicket.deny('not between 0.01 and 500.00')
        WHEN credit.cents > 2000 THEN wicket.hold('above 20.00')
        ELSE wicket.allow('small credit')
    END;
END
$$;
SELECT wicket.define_action('credit', 'decide_credit', amount_key => 'cents');
SELECT wicket.guard_table('credits', 'credit', '{ticket_id,cents}');
SELECT wicket.define_budget('daily-credits', 'credit', up_to => 10000, per => 'organisation', period => '1 day');

SELECT wicket.create_agent_group('acme', 'Acme'), wicket.create_agent_group('globex', 'Globex');
SELECT wicket.grant_role(wicket.ensure_user('oidc', login), role, org)
FROM (VALUES ('ann', 'org_admin', 'acme'), ('bob', 'member', 'acme'), ('cy', 'viewer', 'acme'),
             ('dee', 'org_admin', 'globex')) AS staff (login, role, org);
INSERT INTO tickets (org_id, subject) VALUES ('acme', 'Late parcel'), ('acme', 'Broken lamp'), ('globex', 'Wrong size');
