// Needs a database in which setup.sql has just run.
import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { after, beforeEach, test } from 'node:test';
import { obedientAgent } from '../src/agent.js';
import { createPool, transaction } from '../src/db.js';
import { Host } from '../src/host.js';
import { deliverNotices, runWorker } from '../src/worker.js';

/** @import { Post } from '../src/host.js' */

const ANA = 'slack:ana';
const admin = createPool('chat_admin');
/** @type {Post[]} */
const posts = [];
const platform = new EventEmitter();
const host = new Host(obedientAgent, async (post) => {
  platform.emit('post', post);
  posts.push(post);
});

let lastOrder = 100;
let customer = '';

beforeEach(async () => {
  customer = `customer${++lastOrder}`;
  await admin.query("INSERT INTO orders VALUES ($1, 'shop', 'grinder', 30000)", [lastOrder]);
  await admin.query("SELECT wicket.add_member(wicket.ensure_user('slack', $1), 'shop')", [customer]);
});
after(() => Promise.all([host.close(), admin.end()]));

/** Returns the texts of the host's immediate answers. */
async function say(/** @type {string} */ body, sender = customer) {
  await host.receive({ channel_type: 'slack', platform_id: '#help', sender, body, is_mention: true, is_group: true });
  return posts.splice(0).map((post) => post.text);
}

async function delivered() {
  await deliverNotices(host);
  return posts.splice(0);
}

/** Returns the one card that is due, which must be Ana's. */
async function card(/** @type {RegExp} */ text) {
  const [post, ...others] = await delivered();
  assert.deepEqual([post.to, others], [ANA, []]);
  assert.match(post.text, text);
  assert.ok(post.card);
  return post.card;
}

async function holdRefund() {
  assert.deepEqual(await say(`refund ${lastOrder} 30000`), [`The refund of order ${lastOrder} needs approval: above 20.00.`]);
  return card(/"cents":30000/);
}

async function refundedCents() {
  return (await admin.query('SELECT cents FROM refunds WHERE order_id = $1', [lastOrder])).rows.map((row) => row.cents);
}

function refundPost() {
  return { to: '#help', text: `Refunded 300.00 on order ${lastOrder}.` };
}

test('a stranger is answered once approved', async () => {
  assert.deepEqual(await say('hello', 'bo'), []);
  assert.equal(await host.press(ANA, 'approve', await card(/slack:bo.*"hello"/)), 'approved');
  assert.deepEqual(await delivered(), [{ to: '#help', text: 'Hello! How can I help?' }]);
  assert.deepEqual(await say('thanks', 'bo'), ['Hello! How can I help?']);
});

test('a rejected stranger is never answered', async () => {
  await say('hello', 'cy');
  assert.equal(await host.press(ANA, 'reject', await card(/slack:cy/)), 'rejected');
  assert.deepEqual(await say('hello again', 'cy'), []);
  assert.deepEqual(await delivered(), []);
});

test('a member cannot give an admin command', async () => {
  assert.deepEqual(await say('/clear'), ['Only an admin can do that.']);
});

test('a small refund is made at once, and only once', async () => {
  assert.deepEqual(await say(`refund ${lastOrder} 2000`), [`Refunded 20.00 on order ${lastOrder}.`]);
  assert.deepEqual(await say(`refund ${lastOrder} 2000`), [`Order ${lastOrder} cannot be refunded: already refunded.`]);
  assert.deepEqual(await refundedCents(), [2000]);
});

test("another group's order, and more than was paid, are refused", async () => {
  assert.deepEqual(await say('refund 3 100'), ['Order 3 cannot be refunded: no such order.']);
  assert.deepEqual(await say('refund 1 901'), ['Order 1 cannot be refunded: not an amount that was paid.']);
});

test('a large refund waits for an admin, and a listening worker resumes it', async () => {
  const held = await holdRefund();
  await assert.rejects(host.press(`slack:${customer}`, 'approve', held), { code: 'P0002' });
  assert.deepEqual(await refundedCents(), []);

  const stop = new AbortController();
  const workers = [runWorker(host, stop.signal), runWorker(host, stop.signal)];
  await Promise.all([once(platform, 'post'), host.press(ANA, 'approve', held)]);
  stop.abort();
  await Promise.all(workers);
  assert.deepEqual(posts.splice(0), [refundPost()]);
  assert.deepEqual(await refundedCents(), [30000]);
});

test('a card can be approved after another approver has edited its request', async (t) => {
  await admin.query("SELECT wicket.grant_role(wicket.ensure_user('slack', 'di'), 'admin', 'shop')");
  await admin.query("UPDATE wicket.actions SET quorum = 2 WHERE name = 'refund'");
  t.after(() => admin.query("UPDATE wicket.actions SET quorum = 1 WHERE name = 'refund'"));
  await say(`refund ${lastOrder} 30000`);
  const [{ card: first }] = await delivered();
  assert.ok(first);
  assert.equal(await host.press('slack:di', 'approve', { ...first, payload: { order_id: lastOrder, cents: 25000 } }), 'pending');
  assert.equal(await host.press(ANA, 'approve', await card(/"cents":25000/)), 'approved');
  await delivered();
  assert.deepEqual(await refundedCents(), [25000]);
});

test('a rejected refund is not made', async () => {
  await host.press(ANA, 'reject', await holdRefund());
  assert.deepEqual(await delivered(), [{ to: '#help', text: `The refund of order ${lastOrder} was not made: rejected.` }]);
  assert.deepEqual(await refundedCents(), []);
});

test('a notice that comes back after the refund was made is only told again', async (t) => {
  const log = t.mock.method(console, 'error', () => {});
  await host.press(ANA, 'approve', await holdRefund());
  platform.once('post', () => assert.fail('the platform is down'));
  await deliverNotices(host, '1 microsecond');
  assert.equal(log.mock.callCount(), 1);
  assert.deepEqual(posts.splice(0), [refundPost()]);
  assert.deepEqual(await refundedCents(), [30000]);
});

test('the host cannot record a large refund without asking', async () => {
  await assert.rejects(transaction(host.pool, async (db) => {
    await db.query("SELECT wicket.act_as_agent('shop')");
    await db.query('INSERT INTO refunds VALUES ($1, 30000)', [lastOrder]);
  }), { code: '42501', message: /refund/ });
});

test("a model's SQL reads only its agent's rows", async () => {
  assert.deepEqual(await say('sql SELECT id FROM orders WHERE id < 100 ORDER BY id;'), ['[[1],[2]]']);
  const [answer] = await say('sql SELECT generate_series(1, 1000000)');
  assert.equal(JSON.parse(answer).length, 1000);
});

for (const [sql, error] of /** @type {[string, RegExp][]} */ ([
  ["SELECT wicket.act_as_agent('wholesale')", /is not allowed/],
  ["SELECT set_config('role', 'chat_admin', true)", /is not allowed/],
  ['SELECT * FROM refunds', /permission denied for table/],
  ['SELECT 1; COMMIT', /2 statements/],
  ['DELETE FROM orders', /writing is not allowed/],
  ['SELECT query FROM pg_stat_activity', /is not allowed/],
  ['SELECT pg_try_advisory_lock(7)', /is not allowed/],
])) {
  test(`a model's SQL cannot ${sql}`, async () => {
    assert.match((await say(`sql ${sql}`))[0], error);
  });
}

test('agents that share the pool keep apart, and leave no actor behind', async () => {
  const groups = Array.from({ length: 40 }, (_, turn) => (turn % 3 ? 'shop' : 'wholesale'));
  const seen = await Promise.all(groups.map((group) => transaction(host.pool, async (db) => {
    await db.query('SELECT wicket.act_as_agent($1)', [group]);
    return (await db.query("SELECT wicket.run_sql('SELECT DISTINCT agent_group_id FROM orders') AS reply")).rows[0].reply.rows;
  })));
  assert.deepEqual(seen, groups.map((group) => [[group]]));
  await assert.rejects(host.pool.query('SELECT * FROM orders'), { code: '28000' });
});
