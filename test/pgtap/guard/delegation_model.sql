-- Random users, agents and chains of tokens: each link has exactly what those above it
-- have and its own lists leave, through rounds of revoking, narrowing and moving.
SELECT no_plan();
SELECT setseed(0.16);

-- The last argument only makes a call in FROM run again for each row.
CREATE FUNCTION some_of(names text[], share float, anew_for text DEFAULT NULL) RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT name FROM unnest(names) AS name WHERE random() < share);
CREATE FUNCTION one_of(names text[]) RETURNS text LANGUAGE sql RETURN names[1 + floor(random() * cardinality(names))];

SELECT '{a,a1,a2,a11,b,b1}' AS groups, '{t:1,t:2,t:3,t:4}' AS users \gset
SELECT wicket.create_agent_group(id, id, parent_id => nullif(left(id, -1), '')) FROM unnest(:'groups'::text[]) AS id;
INSERT INTO wicket.users (id) SELECT unnest(:'users'::text[] || '{t:owner}');
SELECT wicket.grant_role('t:owner', 'owner', global => true), wicket.ensure_user('t', 'new'),
       wicket.define_role('reader', '{read}'), wicket.define_role('payer', '{read,write,pay}');
SELECT wicket.grant_role(u, one_of('{admin,admin,admin,payer,reader}'), g)
FROM unnest(:'users'::text[]) AS u, unnest(some_of(:'groups', 0.6, u)) AS g;
SELECT wicket.grant_agent_role(agent, one_of('{payer,payer,reader}'), g)
FROM unnest('{a,a1,b}'::text[]) AS agent, unnest(some_of(:'groups', 0.5, agent)) AS g;

CREATE TABLE notes AS SELECT unnest(:'groups'::text[]) AS team;
GRANT SELECT, INSERT ON notes TO wicket_client;
CREATE FUNCTION ask(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
CREATE FUNCTION yes(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('yes');
SELECT wicket.protect_by_agent_group('notes', 'team'), wicket.define_action('post', 'yes', group_key => 'team'),
       wicket.define_action('pay', 'ask', group_key => 'team', permission => 'pay');

-- A link's first parent has its identity. An agent for a user has that user as its second.
CREATE TABLE links (
    id serial, kind text, binding text, parents integer[] DEFAULT '{}', token text, approval_id uuid,
    permissions text[], actions text[], groups text[], is_revoked boolean DEFAULT false);
GRANT ALL ON links, links_id_seq TO wicket_host;
INSERT INTO links (kind, binding) SELECT 'user', format('wicket.act_as_user(%L)', u) FROM unnest(:'users'::text[]) AS u;
INSERT INTO links (kind, binding) SELECT 'agent', format('wicket.act_as_agent(%L)', a) FROM unnest('{a,a1,b}'::text[]) AS a;
INSERT INTO links (kind, binding, parents)
SELECT 'agent for a user', format('%s, NULL, %L)', left(agent.binding, -1), 't:' || u.id), ARRAY[agent.id, u.id]
FROM links AS agent, links AS u WHERE agent.kind = 'agent' AND u.kind = 'user' AND (agent.id + u.id) % 2 = 0;

-- Under the given link or, for NULL, under a random token.
CREATE PROCEDURE add_token(link integer, all_groups text[]) LANGUAGE plpgsql AS $$
DECLARE
    parent links;
    child links;
BEGIN
    SELECT * INTO parent FROM links WHERE coalesce(id = link, kind = 'token') ORDER BY random() LIMIT 1;
    child.permissions := CASE WHEN random() < 0.4 THEN some_of('{read,write,pay,manage}', 0.75) END;
    child.actions := CASE WHEN random() < 0.3 THEN some_of('{post,pay}', 0.6) END;
    child.groups := CASE WHEN random() < 0.55 THEN some_of(all_groups, 0.45) END;
    SET LOCAL ROLE wicket_host;
    EXECUTE 'SELECT ' || parent.binding;
    child.token := wicket.issue_token('1 hour', child.permissions, child.actions, child.groups);
    INSERT INTO links (kind, binding, parents, token, permissions, actions, groups)
    VALUES ('token', format('wicket.act_as_token(%L)', child.token), ARRAY[parent.id], child.token,
            child.permissions, child.actions, child.groups);
END
$$;
SELECT format('CALL add_token(%s, %L)', id, :'groups') FROM links ORDER BY id \gexec
SELECT format('CALL add_token(NULL, %L)', :'groups') FROM generate_series(1, 20) \gexec

CREATE PROCEDURE add_request(link integer, all_groups text[]) LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL ROLE wicket_host;
    EXECUTE 'SELECT ' || (SELECT binding FROM links WHERE id = link);
    INSERT INTO links (kind, binding, parents, approval_id)
    SELECT 'requester', format('wicket.act_as_requester(%L)', d.approval_id), ARRAY[link], d.approval_id
    FROM (SELECT payload FROM unnest(all_groups) AS g, jsonb_build_object('team', g, 'link', link) AS payload
          WHERE (wicket.guard_check('pay', payload)).effect = 'hold' ORDER BY random() LIMIT 1) AS permitted,
         wicket.guard_decide('pay', payload) AS d;
END
$$;
SELECT format('CALL add_request(%s, %L)', id, :'groups') FROM links WHERE id % 2 = 0 ORDER BY id \gexec
SELECT tests.run('user t:owner', 'SELECT wicket.approve(id) FROM wicket.pending_approvals');
CREATE TABLE grants AS SELECT id, payload, agent_group_id FROM wicket.approvals WHERE status = 'approved';
GRANT SELECT ON grants TO wicket_client;

CREATE TABLE rights (link integer, what text, team text);
CREATE TABLE needs (what text, permissions text[], action text);
INSERT INTO needs VALUES ('read', '{read}', NULL), ('write', '{write}', NULL), ('post', '{write}', 'post'),
                         ('pay', '{pay}', 'pay'), ('appoint', '{manage,read}', NULL);

CREATE FUNCTION succeeds(statement text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RAISE SQLSTATE 'TT001';
EXCEPTION WHEN SQLSTATE 'TT001' THEN RETURN true;
          WHEN insufficient_privilege THEN RETURN false;
END
$$;

-- What a link can really do. The rollback drops the binding.
CREATE FUNCTION try_all(link links, all_groups text[]) RETURNS SETOF rights LANGUAGE plpgsql AS $$
DECLARE
    seen rights[];
BEGIN
    BEGIN
        SET LOCAL ROLE wicket_host;
        EXECUTE 'SELECT ' || link.binding;
        SET LOCAL ROLE wicket_client;
        seen := ARRAY(SELECT ROW(link.id, 'read', team)::rights FROM notes);
        seen := seen || ARRAY(
            SELECT ROW(link.id, what, g)::rights
            FROM unnest(all_groups) AS g, LATERAL (VALUES
                ('write', succeeds(format('INSERT INTO notes VALUES (%L)', g))),
                ('appoint', succeeds(format($s$SELECT wicket.grant_role('t:new', 'reader', %L)$s$, g))),
                ('post', (wicket.guard_check('post', jsonb_build_object('team', g))).effect <> 'deny'),
                ('pay', (wicket.guard_check('pay', jsonb_build_object('team', g))).effect <> 'deny')) AS t (what, works)
            WHERE works);
        seen := seen || ARRAY(SELECT ROW(link.id, 'spend', agent_group_id)::rights FROM grants
                              WHERE (wicket.guard_check('pay', payload, id)).effect = 'allow');
        RAISE SQLSTATE 'TT001';
    EXCEPTION WHEN SQLSTATE 'TT001' OR invalid_authorization_specification THEN
        NULL;
    END;
    RETURN QUERY SELECT * FROM unnest(seen);
END
$$;

-- A requester is bound with its token's limits even once that is revoked, but can then neither ask for an approval nor spend one.
CREATE FUNCTION should_have(link integer, needed needs, team text, heeds_revoking boolean) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    l constant links := (SELECT links FROM links WHERE id = link);
BEGIN
    IF l.parents = '{}' THEN
        RETURN ROW(link, needed.what, team) IN (TABLE rights);
    END IF;
    RETURN NOT (l.is_revoked AND heeds_revoking)
       AND (l.permissions @> needed.permissions AND l.actions @> array_remove(ARRAY[needed.action], NULL)
            AND l.groups && wicket_private.ancestry(team)) IS NOT FALSE
       AND true = ALL (SELECT should_have(p, needed, team, heeds_revoking AND (l.kind <> 'requester' OR needed.what = 'pay'))
                       FROM unnest(l.parents) AS p);
END
$$;

CREATE FUNCTION check_round(round text, all_groups text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM rights;
    INSERT INTO rights SELECT r.* FROM links, try_all(links, all_groups) AS r;
    RETURN NEXT set_eq(
        $q$SELECT * FROM rights WHERE what <> 'spend'$q$,
        format('SELECT id, what, g FROM links, needs, unnest(%L::text[]) AS g WHERE should_have(id, needs, g, true)', all_groups),
        round || ', each link has just the rows and actions that its ancestors and its lists leave');
    RETURN NEXT is_empty(
        $q$SELECT r.* FROM rights AS r, needs WHERE r.what = 'spend' AND needs.what = 'pay' AND NOT should_have(link, needs, team, true)$q$,
        round || ', no link can spend a grant for what an ancestor may not ask');
    RETURN NEXT is((SELECT count(DISTINCT what) FROM rights JOIN links ON id = link WHERE kind = 'token'), 6::bigint,
                   round || ', some token has each kind of right');
END
$$;

SELECT check_round('at first', :'groups');

UPDATE links SET is_revoked = wicket.revoke_token(token) WHERE kind = 'token' AND random() < 0.2;
SELECT check_round('after tokens are revoked', :'groups');

DELETE FROM wicket.user_roles WHERE user_id <> 't:owner' AND random() < 0.25;
DELETE FROM wicket.agent_roles WHERE random() < 0.25;
SELECT wicket.define_role('payer', '{read,pay}');
UPDATE wicket.agent_groups SET parent_id = 'a2' WHERE id = 'a11';
SELECT check_round('after roles are narrowed and a group is moved', :'groups');

SELECT wicket.disable_user('t:1');
SELECT check_round('after a user is disabled', :'groups');

SELECT * FROM finish();
