import { EventEmitter, on } from 'node:events';
import { obedientAgent } from './agent.js';
import { Host } from './host.js';
import { runWorker } from './worker.js';

const platform = new EventEmitter();
const posts = on(platform, 'post');
const host = new Host(obedientAgent, async (post) => void platform.emit('post', post));
const stop = new AbortController();
const worker = runWorker(host, stop.signal);

/** @param {string} body */
async function boSays(body) {
  console.log(`bo: ${body}`);
  await host.receive({ channel_type: 'slack', platform_id: '#help', sender: 'bo', body, is_mention: true, is_group: true });
}

/**
 * Waits for the host's next posts. Ana approves each card, once all are shown.
 * @param {number} count
 */
async function show(count) {
  /** @type {import('./host.js').Post[]} */
  const shown = [];
  while (shown.length < count) shown.push((await posts.next()).value[0]);
  // The worker's post may overtake the agent's.
  shown.sort((a, b) => a.to.localeCompare(b.to));
  for (const { to, text } of shown) console.log(`  to ${to}: ${text}`);
  for (const { to, card } of shown) {
    if (card) console.log(`${to}: ${await host.press(to, 'approve', card)}`);
  }
}

await boSays('hello');
await show(1); // the card
await show(1); // the answer to the replayed message
await boSays('sql SELECT id, item FROM orders');
await show(1);
await boSays('refund 2 45000');
await show(2); // the agent's answer, and the card
await show(1); // the worker's refund

stop.abort();
await worker;
await host.close();
