import { transaction } from './db.js';
import { resumeRefund } from './refunds.js';

/** @import { Host } from './host.js' */

const POLL_MS = 10_000;
const MAX_ATTEMPTS = 10;

/**
 * Delivers notices until the signal aborts, or rejects if the database is lost. Any number may run at once.
 * @param {Host} host
 * @param {AbortSignal} signal
 */
export async function runWorker(host, signal) {
  const listener = await host.pool.connect();
  let wake = () => {};
  const onEvent = () => wake();
  listener.on('notification', onEvent);
  signal.addEventListener('abort', onEvent);
  // No notification comes when a lease runs out.
  const poll = setInterval(onEvent, POLL_MS);
  try {
    await listener.query('LISTEN wicket_notices');
    while (!signal.aborted) {
      const woken = new Promise((resolve) => { wake = () => resolve(undefined); });
      await deliverNotices(host);
      await woken;
    }
  } finally {
    clearInterval(poll);
    signal.removeEventListener('abort', onEvent);
    listener.release(true);
  }
}

/**
 * Delivers every notice that is due. One that fails comes back after its lease.
 * @param {Host} host
 * @param {string} lease
 */
export async function deliverNotices(host, lease = '1 minute') {
  for (;;) {
    // One at a time, so that a slow agent does not use up the leases of those behind it.
    const { rows: [notice] } = await host.pool.query('SELECT * FROM wicket.claim_notices(1, $1)', [lease]);
    if (!notice) return;
    try {
      await deliver(host, notice);
    } catch (error) {
      console.error(`notice ${notice.id}, attempt ${notice.attempts} of ${MAX_ATTEMPTS}: ${error}`);
      if (notice.attempts < MAX_ATTEMPTS) continue;
    }
    await host.pool.query('SELECT wicket.ack_notice($1)', [notice.id]);
  }
}

/**
 * @param {Host} host
 * @param {{ kind: string, user_id: string, session_id: string, approval_id: string, body: any }} notice
 */
async function deliver(host, { kind, user_id, session_id, approval_id, body }) {
  if (kind === 'approval_card') {
    const text = body.message
      ? `May ${body.actor.user_id} talk to the agent? They wrote ${JSON.stringify(body.message.preview)}.`
      : `Allow ${body.action} ${JSON.stringify(body.payload)}? It is ${body.reason}.`;
    await host.send({ to: user_id, text, card: { approvalId: approval_id, payload: body.payload } });
  } else if (kind === 'replay_message') {
    await host.receive(body);
  } else if (kind === 'approval_resolved' && body.action === 'refund') {
    const text = await transaction(host.pool, (db) => resumeRefund(db, approval_id));
    const { rows: [chat] } = await host.pool.query(`
      SELECT chat.platform_id
      FROM wicket.sessions AS s JOIN wicket.messaging_groups AS chat ON chat.id = s.messaging_group_id
      WHERE s.id = $1`, [session_id]);
    await host.send({ to: chat.platform_id, text });
  }
}
