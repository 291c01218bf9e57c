/** @import { PoolClient } from 'pg' */
/** @typedef {{ order_id: number, cents: number }} Refund */

/**
 * Asks the guard as the bound agent, and records the refund if it may. Returns what to tell the customer.
 * @param {PoolClient} db
 * @param {Refund} refund
 * @param {string | null} approvalId
 */
export async function tryRefund(db, refund, approvalId = null) {
  const { rows: [{ effect, reason }] } = await db.query(
    "SELECT * FROM wicket.guard_decide('refund', $1, $2)", [refund, approvalId]);
  if (effect === 'hold') return `The refund of order ${refund.order_id} needs approval: ${reason}.`;
  if (effect !== 'allow') return `Order ${refund.order_id} cannot be refunded: ${reason}.`;
  await db.query('INSERT INTO refunds (order_id, cents) VALUES ($1, $2)', [refund.order_id, refund.cents]);
  return refunded(refund);
}

/**
 * Finishes a held refund as the agent that asked, with the values that the approver saw.
 * @param {PoolClient} db
 * @param {string} approvalId
 */
export async function resumeRefund(db, approvalId) {
  const { rows: [{ payload }] } = await db.query('SELECT payload FROM wicket.act_as_requester($1)', [approvalId]);
  const { rows: [{ status }] } = await db.query('SELECT wicket.approval_status($1) AS status', [approvalId]);
  if (status === 'approved') return tryRefund(db, payload, approvalId);
  // An earlier worker made the refund, and stopped before it acknowledged the notice.
  if (status === 'spent') return refunded(payload);
  return `The refund of order ${payload.order_id} was not made: ${status}.`;
}

/** @param {Refund} refund */
function refunded(refund) {
  return `Refunded ${(refund.cents / 100).toFixed(2)} on order ${refund.order_id}.`;
}
