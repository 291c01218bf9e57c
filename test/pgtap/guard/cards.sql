-- A card stays with someone who can answer it.
SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION always(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
SELECT wicket.define_action('one', 'always'), wicket.define_action('two', 'always', quorum => 2) \gset
CREATE SEQUENCE n;
GRANT USAGE ON n TO wicket_host;
CREATE FUNCTION ask(action text DEFAULT 'one') RETURNS uuid LANGUAGE sql
RETURN tests.run('agent a', format($$SELECT approval_id FROM wicket.guard_decide(%L, to_jsonb(nextval('n')))$$, action))::uuid;
CREATE FUNCTION deliver() RETURNS text LANGUAGE sql
RETURN tests.run('host', $$SELECT concat_ws(' ', kind, user_id, body ->> 'status') FROM wicket.claim_notices() WHERE wicket.ack_notice(id)$$);
CREATE FUNCTION answer(who text, call text, id uuid) RETURNS text LANGUAGE sql
RETURN tests.run('user ' || who, format('SELECT wicket.' || call, id));

SELECT ask() AS id \gset
SELECT answer('t:owner', 'approve(%L)', :'id') \gset
SELECT is(deliver(), 'approval_resolved approved', 'an answer withdraws a card that was not claimed');

SELECT ask() AS id \gset
SELECT is(deliver(), 'approval_card t:admin', 'the nearest approver gets the card');
SELECT answer('t:owner', 'reject(%L)', :'id') \gset
SELECT is(deliver(), 'card_closed t:admin rejected, approval_resolved rejected', 'an answer closes a card that was delivered');

SELECT ask() AS id \gset
SELECT count(*) FROM wicket.claim_notices(lease => '1 microsecond') \gset
SELECT wicket.cancel_approval(:'id') \gset
SELECT is(deliver(), 'card_closed t:admin cancelled, approval_resolved cancelled', 'a claimed card is closed, and does not come back');

SELECT ask() AS id \gset
UPDATE wicket.approvals SET expires_at = now() WHERE id = :'id';
SELECT is(deliver(), 'approval_resolved expired', 'a claim hands out the end of an expired request, and not its card');
SELECT is(status, 'expired', 'a claim writes the status of an expired request') FROM wicket.approvals WHERE id = :'id';

SELECT ask() AS id \gset
SELECT answer('t:admin', 'await_reason(%L)', :'id') \gset
UPDATE wicket.approvals SET expires_at = now() WHERE id = :'id';
SELECT is(deliver(), 'approval_resolved rejected', 'a reason prompt is not handed out once its time is up');

CREATE FUNCTION after_loss(change text, is_delivered boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM deliver() WHERE is_delivered;
    result := tests.run('operator', change);
    result := deliver();
    RAISE SQLSTATE 'WK001';
EXCEPTION WHEN SQLSTATE 'WK001' THEN
    RETURN result;
END
$$;
SELECT ask() AS id \gset
SELECT is(after_loss(change, is_delivered), concat(CASE WHEN is_delivered THEN closing END, 'approval_card t:global'),
          format('a card that is %s goes to the next approver after: %s', CASE WHEN is_delivered THEN 'sent' ELSE 'unsent' END, change))
FROM (VALUES ($$SELECT wicket.disable_user('t:admin')$$, 'card_closed t:admin pending, '),
             ($$SELECT wicket.revoke_role('t:admin', 'admin', 'a')$$, 'card_closed t:admin pending, '),
             ($$DELETE FROM wicket.users WHERE id = 't:admin'$$, '')) AS loss (change, closing),
     unnest(ARRAY[false, true]) AS is_delivered;

SELECT wicket.create_team('idle', 'a'), wicket.grant_team_role('idle', 'viewer', 'a') \gset
SELECT tests.run('user t:admin', $$SELECT wicket.issue_token(permissions => '{read,manage}')$$) AS cannot_approve \gset
SELECT tests.gives('hosted ' || :'cannot_approve', $$SELECT wicket.revoke_team_role('idle', 'viewer', 'a')$$, 'true');
SELECT is(array_agg(user_id), '{t:admin}', 'a token that cannot approve does not take its user''s card away')
FROM wicket_private.prompts WHERE approval_id = :'id';

SELECT wicket.create_team('leads', 'a'), wicket.add_team_member('t:member', 'leads'), wicket.grant_team_role('leads', 'admin', 'a'),
       wicket.revoke_role('t:admin', 'admin', 'a') \gset
SELECT is(after_loss($$SELECT wicket.grant_team_role('leads', 'admin', 'a', clock_timestamp() + '100 ms'), pg_sleep(0.1)$$, false), 'approval_card t:global',
          'claiming passes on a card whose user''s role has expired');
SELECT is(deliver(), 'approval_card t:member', 'a card can pass to the member of a team');
SELECT approvals FROM wicket.sweep() \gset
SELECT is(deliver(), '', 'the sweep does not repeat a delivered card');
SELECT is(after_loss($$SELECT wicket.revoke_team_role('leads', 'admin', 'a')$$, false), 'card_closed t:member pending, approval_card t:global',
          'revoking a team''s role passes on a delivered card at once');
SELECT wicket.define_role('judge', '{approve}'), wicket.grant_team_role('leads', 'judge', 'a'), wicket.revoke_team_role('leads', 'admin', 'a') \gset
SELECT is(after_loss($$SELECT wicket.define_role('judge', '{read}')$$, false), 'card_closed t:member pending, approval_card t:global',
          'taking approve out of a role passes on a delivered card at once');
SELECT wicket.grant_team_role('leads', 'judge', 'a', clock_timestamp() + '100 ms'), pg_sleep(0.1) \gset
SELECT approvals FROM wicket.sweep() \gset
SELECT is(deliver(), 'card_closed t:member pending, approval_card t:global', 'the sweep passes on a delivered card');
SELECT wicket.cancel_approval(:'id'), wicket.grant_role('t:admin', 'admin', 'a'), deliver() \gset

SELECT ask('two') AS id \gset
SELECT is(deliver(), 'approval_card t:admin, approval_card t:global', 'a quorum of two has two cards');
SELECT answer('t:admin', 'approve(%L)', :'id') \gset
SELECT wicket.disable_user('t:global') \gset
SELECT is(deliver(), 'card_closed t:global pending, approval_card t:owner', 'one who has answered is not asked again');
SELECT answer('t:owner', $$approve(%L, '0')$$, :'id') \gset
SELECT is(deliver(), 'card_closed t:admin pending, card_closed t:owner pending, approval_card t:admin',
          'an edit closes the old cards, and asks the others again');
SELECT * FROM finish();
