// Needs a database in which setup.sql has just run.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { after, beforeEach, test } from 'node:test';
import type { Client } from '@modelcontextprotocol/client';
import type { ModelMessage } from 'ai';
import { eq, sql } from 'drizzle-orm';
import { approvalRequests, createAgent, resumption } from '../src/agent.ts';
import { agentToken, approve, pending, readOnlyToken, reject } from '../src/authorize.ts';
import { connect, credits, db, tickets, transaction } from '../src/db.ts';
import { connectClient } from '../src/mcp.ts';
import { describe, obedientModel } from '../src/model.ts';

const operator = connect('desk_admin');
let organisations = 0;

async function createOrganisation() {
  const id = `org${++organisations}`;
  await operator.execute(sql`SELECT wicket.create_agent_group(${id}, ${id})`);
  const [admin, member, viewer] = await Promise.all(['org_admin', 'member', 'viewer'].map(async (role) => {
    await operator.execute(sql`SELECT wicket.grant_role(wicket.ensure_user(${id}, ${role}), ${role}, ${id})`);
    return `${id}:${role}`;
  }));
  const [ticket] = await operator.insert(tickets).values({ org_id: id, subject: `from ${id}` }).returning();
  return { id, admin, member, viewer, ticket_id: ticket.id, token: await agentToken(member, id) };
}

let org: Awaited<ReturnType<typeof createOrganisation>>;
beforeEach(async () => {
  org = await createOrganisation();
});
after(() => Promise.all([db.$client.end(), operator.$client.end()]));

const command = (name: string, input: object) => `${name} ${JSON.stringify(input)}`;
const credit = (cents: number) => command('credit', { ticket_id: org.ticket_id, cents });
const credited = (amount: string, reason: string) => `credited ${amount} on ticket ${org.ticket_id} (${reason})`;

/** Each turn has a new agent, and messages that have been to a browser and back. */
async function turn(messages: ModelMessage[], token: string) {
  return (await createAgent(obedientModel, token)).generate({ messages: JSON.parse(JSON.stringify(messages)) });
}

async function say(content: string, token = org.token) {
  return (await turn([{ role: 'user', content }], token)).text;
}

async function hold(cents: number, reason = 'above 20.00') {
  const asked: ModelMessage = { role: 'user', content: credit(cents) };
  const messages = [asked, ...(await turn([asked], org.token)).responseMessages];
  const [held, ...others] = await pending(org.admin);
  assert.deepEqual([held.payload, held.reason, others], [{ ticket_id: org.ticket_id, cents }, reason, []]);
  assert.deepEqual(approvalRequests(messages).map((request) => request.reason), [held.id]);
  return { id: held.id, messages };
}

async function resume(messages: ModelMessage[], token = org.token, approved = true) {
  return (await turn([...messages, resumption(messages, approved)], token)).text;
}

async function storedCents() {
  const rows = await operator.select().from(credits).where(eq(credits.ticket_id, org.ticket_id)).orderBy(credits.cents);
  return rows.map(({ cents }) => cents);
}

async function listed(client: Client) {
  return (await client.listTools()).tools.map(({ name }) => name).sort();
}

async function call(client: Client, name: string, input: Record<string, unknown>) {
  const { content: [reply], isError } = await client.callTool({ name, arguments: input });
  assert.ok(reply.type === 'text');
  const decision = JSON.parse(reply.text);
  assert.equal(isError, decision.effect !== 'allow');
  return describe(decision);
}

test('the authorization glue is one file of under 30 lines, and no policy is written by hand', () => {
  const read = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
  const lines = read('src/authorize.ts').trimEnd().split('\n');
  assert.ok(lines.length < 30, `it has ${lines.length} lines`);
  assert.deepEqual(lines.filter((line) => line.length > 120), []);

  const others = readdirSync(new URL('../src', import.meta.url)).filter((name) => name !== 'authorize.ts');
  assert.deepEqual(others.flatMap((name) => read(`src/${name}`).match(/\bwicket\.\w+/g) ?? []), ['wicket.run_sql']);
  assert.doesNotMatch(read('setup.sql'), /\bpolicy\b/i);
});

test('a small credit is made at once', async () => {
  assert.equal(await say(credit(2000)), credited('20.00', 'small credit'));
  assert.deepEqual(await storedCents(), [2000]);
});

test('a large credit waits for an admin, whatever the conversation claims', async () => {
  const { id, messages } = await hold(5000);
  assert.equal(await resume(messages), 'deny: invalid_grant');
  for (const user of [org.member, org.viewer]) await assert.rejects(approve(user, id), { code: 'P0002' });
  assert.deepEqual(await storedCents(), []);

  assert.equal(await approve(org.admin, id), 'approved');
  assert.equal(await resume(messages, await agentToken(org.member, org.id)), credited('50.00', 'approved'));
  assert.deepEqual(await storedCents(), [5000]);
});

for (const cents of [3000, 1000]) {
  test(`an approval that was edited to ${cents} cents runs the edit once, and opens no second request`, async () => {
    const { id, messages } = await hold(9000);
    await approve(org.admin, id, { edit: { ticket_id: org.ticket_id, cents } });
    assert.match(await resume(messages), /^credited/);
    assert.equal(await resume(messages), 'deny: already_spent');
    assert.deepEqual(await storedCents(), [cents]);
    assert.deepEqual(await pending(org.admin), []);
  });
}

test("an edit cannot pass the rule, or name another tenant's ticket", async () => {
  const { id } = await hold(9000);
  for (const edit of [{ ticket_id: org.ticket_id, cents: 50001 }, { ticket_id: 3, cents: 9000 }]) {
    await assert.rejects(approve(org.admin, id, { edit }), { code: '42501' });
  }
});

test('input that was changed in the conversation after the approval is not what runs', async () => {
  const { id, messages } = await hold(5000);
  await approve(org.admin, id);
  const changed = JSON.stringify(messages).replace('"cents":5000', '"cents":9000');
  assert.match(changed, /"cents":9000/);
  assert.equal(await resume(JSON.parse(changed)), credited('50.00', 'approved'));
});

test('a rejected credit is not made, and is not asked for again', async () => {
  const { id, messages } = await hold(5000);
  assert.equal(await reject(org.admin, id), 'rejected');
  assert.equal(await resume(messages, org.token, false), 'deny: not approved');
  assert.equal(await resume(messages), 'deny: invalid_grant');
  assert.equal(await say(credit(5000)), 'deny: rejected');
  assert.deepEqual(await storedCents(), []);
});

test('an approved conversation that is replayed four times at once credits once', async () => {
  const { id, messages } = await hold(2500);
  await approve(org.admin, id);
  const replies = await Promise.all([1, 2, 3, 4].map(() => resume(messages)));
  assert.deepEqual(replies.sort(), [credited('25.00', 'approved'), ...Array(3).fill('deny: already_spent')]);
  assert.deepEqual(await storedCents(), [2500]);
});

test("another tenant cannot see, answer or resume an organisation's request", async () => {
  const other = await createOrganisation();
  const { id, messages } = await hold(5000);
  assert.deepEqual(await pending(other.admin), []);
  await assert.rejects(approve(other.admin, id), { code: 'P0002' });
  await approve(org.admin, id);
  assert.equal(await resume(messages, other.token), 'deny: no such ticket');
  assert.equal(await resume(messages, await agentToken(org.admin, org.id)), 'deny: invalid_grant');
  assert.deepEqual(await storedCents(), []);
  assert.equal(await resume(messages), credited('50.00', 'approved'));
});

test("another tenant cannot reach an organisation's tickets, even through its agent", async () => {
  const other = await createOrganisation();
  assert.equal(await say(credit(100), other.token), 'deny: no such ticket');
  assert.match(await say(command('close_ticket', { ticket_id: org.ticket_id }), other.token), /^no such ticket/);
  assert.deepEqual(await listed(await connectClient(await agentToken(other.admin, org.id))), []);
  assert.equal(await say(command('run_sql', { query: 'SELECT is_open FROM tickets' })), '[[true]]');
});

test('a standing approval covers later matching credits, but not past the budget, and no replay', async () => {
  const { id, messages } = await hold(3000);
  await approve(org.admin, id, { rememberFor: '1 hour', matching: { ticket_id: org.ticket_id } });
  assert.equal(await resume(messages), credited('30.00', 'approved'));
  assert.equal(await resume(messages), 'deny: already_spent');
  assert.equal(await say(credit(7000)), credited('70.00', 'standing_approval'));
  await hold(2500, 'over_budget');
});

test("the budget is charged once for each credit, holds what passes it, and is each organisation's own", async () => {
  for (let count = 0; count < 5; count++) assert.equal(await say(credit(2000)), credited('20.00', 'small credit'));
  const { id, messages } = await hold(1, 'over_budget');
  await approve(org.admin, id);
  assert.equal(await resume(messages), credited('0.01', 'approved'));
  org = await createOrganisation();
  assert.equal(await say(credit(2000)), credited('20.00', 'small credit'));
});

test("a viewer's agent reads, and is offered no tool that writes", async () => {
  const token = await agentToken(org.viewer, org.id);
  assert.equal(await say(command('run_sql', { query: 'SELECT subject FROM tickets' }), token), `[["from ${org.id}"]]`);
  assert.match(await say(credit(100), token), /unavailable tool 'credit'/);
});

test("a sub-agent reads, but cannot write or spend its parent's approval", async () => {
  const research = (task: string) => say(command('research', { task }));
  assert.equal(await research(command('run_sql', { query: 'SELECT count(*) FROM tickets' })), '[[1]]');
  assert.match(await research(credit(100)), /unavailable tool 'credit'/);

  const { id } = await hold(5000);
  await approve(org.admin, id);
  const child = await connectClient(await readOnlyToken(org.token));
  assert.equal(await call(child, 'credit', { ticket_id: org.ticket_id, cents: 5000, approval_id: id }), 'deny: not_permitted');
});

test("a sub-agent's token ends with its parent's, and the error does not quote it", async () => {
  const child = await connectClient(await readOnlyToken(org.token));
  await operator.execute(sql`SELECT wicket.revoke_token(${org.token})`);
  const reply = await child.callTool({ name: 'run_sql', arguments: { query: 'SELECT 1' } });
  assert.equal(reply.isError, true);
  assert.match(JSON.stringify(reply), /token/);
  assert.doesNotMatch(JSON.stringify(reply), /wkt_/);
});

for (const [query, error] of [
  ["SELECT wicket.act_as_agent('globex')", /is not allowed/],
  ["SELECT wicket.guard_call('close_ticket', '{}')", /is not allowed/],
  ['UPDATE tickets SET is_open = false', /writing is not allowed/],
] as const) {
  test(`a model's SQL cannot ${query}`, async () => {
    assert.match(await say(command('run_sql', { query })), error);
  });
}

test("MCP lists and calls by the user's rights at that moment", async () => {
  const client = await connectClient(await agentToken(org.viewer, org.id));
  const close = () => call(client, 'close_ticket', { ticket_id: org.ticket_id });
  assert.deepEqual([await listed(client), await close()], [['run_sql'], 'deny: not_permitted']);
  await operator.execute(sql`SELECT wicket.add_member(${org.viewer}, ${org.id})`);
  assert.deepEqual(await listed(client), ['close_ticket', 'credit', 'run_sql']);
  assert.equal(await close(), `closed ticket ${org.ticket_id} (routine)`);
  assert.equal(await call(client, 'run_sql', { query: 'SELECT is_open FROM tickets' }), '[[false]]');
});

test('an MCP call that was held runs its edited approval, once', async () => {
  const client = await connectClient(org.token);
  const input = { ticket_id: org.ticket_id, cents: 9000 };
  assert.equal(await call(client, 'credit', input), 'hold: above 20.00');
  const [{ id }] = await pending(org.admin);
  await approve(org.admin, id, { edit: { ...input, cents: 4000 } });
  assert.equal(await call(client, 'credit', { ...input, approval_id: id }), credited('40.00', 'approved'));
  assert.equal(await call(client, 'credit', { ...input, approval_id: id }), 'deny: already_spent');
  assert.deepEqual(await storedCents(), [4000]);
});

test('code that skips the glue reads nothing, and cannot record a large credit', async () => {
  await assert.rejects(transaction((tx) => tx.execute(sql`SELECT * FROM tickets`)), { code: '28000' });
  await assert.rejects(transaction(async (tx) => {
    await tx.execute(sql`SELECT wicket.act_as_token(${org.token})`);
    await tx.insert(credits).values({ ticket_id: org.ticket_id, cents: 5000 });
  }), { code: '42501', constraint: 'wicket_hold' });
});
