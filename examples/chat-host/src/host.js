import { createPool, transaction } from './db.js';
import { tryRefund } from './refunds.js';

/**
 * @typedef {object} Message named as route_message's arguments, which is how a replay's notice has them
 * @property {string} channel_type
 * @property {string} platform_id
 * @property {string} sender
 * @property {string} body
 * @property {boolean} is_mention
 * @property {boolean} is_group
 * @property {string} [only_agent_group_id]
 *
 * @typedef {{ approvalId: string, payload: object }} Card
 *
 * @typedef {object} Post
 * @property {string} to a chat's platform id, or a user's id
 * @property {string} text
 * @property {Card} [card] if set, the post has buttons to approve and reject
 *
 * @typedef {object} Tools
 * @property {(refund: import('./refunds.js').Refund) => Promise<string>} refund
 * @property {(sql: string) => Promise<{ rows?: unknown[][], error?: { message: string } }>} query
 *
 * @typedef {(text: string, tools: Tools) => Promise<string>} Agent
 */

/** Carries messages between a chat platform and an agent. Every decision is the database's. */
export class Host {
  pool = createPool('chat_host');

  /**
   * @param {Agent} agent
   * @param {(post: Post) => Promise<void>} send
   */
  constructor(agent, send) {
    this.agent = agent;
    this.send = send;
  }

  /** @param {Message} message */
  async receive(message) {
    const { rows: routes } = await this.pool.query(
      'SELECT * FROM wicket.route_message($1, $2, $3, $4, $5, $6, only_agent_group_id => $7)',
      [message.channel_type, message.platform_id, message.sender, message.body, message.is_mention,
        message.is_group, message.only_agent_group_id]);
    for (const route of routes) {
      if (route.outcome === 'engage') {
        await this.send({ to: message.platform_id, text: await this.agent(message.body, this.#toolsFor(route)) });
      } else if (route.reason === 'admin_command') {
        await this.send({ to: message.platform_id, text: 'Only an admin can do that.' });
      }
    }
  }

  /**
   * @param {string} userId who pressed the button, as the platform vouches
   * @param {'approve' | 'reject'} button
   * @param {Card} card the user approves the payload that it showed, even if someone has edited the request since
   * @returns {Promise<string>} the approval's status
   */
  press(userId, button, { approvalId, payload }) {
    return transaction(this.pool, async (db) => {
      await db.query('SELECT wicket.act_as_user($1)', [userId]);
      const { rows: [{ status }] } = button === 'approve'
        ? await db.query('SELECT wicket.approve($1, $2) AS status', [approvalId, payload])
        : await db.query('SELECT wicket.reject($1) AS status', [approvalId]);
      return status;
    });
  }

  async close() {
    await this.pool.end();
  }

  /**
   * The agent chooses its tools' arguments, but never whom they act as.
   * @param {{ agent_group_id: string, session_id: string, user_id: string }} route
   * @returns {Tools}
   */
  #toolsFor(route) {
    /** @type {<T>(work: (db: import('pg').PoolClient) => Promise<T>) => Promise<T>} */
    const asAgent = (work) => transaction(this.pool, async (db) => {
      await db.query('SELECT wicket.act_as_agent($1, $2, $3)', [route.agent_group_id, route.session_id, route.user_id]);
      return work(db);
    });
    return {
      refund: ({ order_id, cents }) => asAgent((db) => tryRefund(db, { order_id, cents })),
      query: (sql) => asAgent(async (db) => (await db.query('SELECT wicket.run_sql($1) AS reply', [sql])).rows[0].reply),
    };
  }
}
