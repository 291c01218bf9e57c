import { resetAndRelease } from './db.js';

/**
 * Runs a query that a model wrote, as the token's actor, and returns its first 100 rows.
 * @param {import('pg').Pool} pool logs in as a role that is in wicket_client and nothing else
 * @param {string} token
 * @param {string} sql
 * @returns {Promise<Record<string, unknown>[]>}
 */
export async function runModelSql(pool, token, sql) {
  const db = await pool.connect();
  try {
    await db.query("BEGIN READ ONLY; SET LOCAL statement_timeout = '5s'");
    await db.query('SELECT wicket.act_as_token($1)', [token]);
    // A cursor takes only a query, and the extended protocol only one statement.
    const declare = { text: `DECLARE answer NO SCROLL CURSOR FOR ${sql}`, queryMode: 'extended' };
    await db.query(declare);
    return (await db.query('FETCH 100 FROM answer')).rows;
  } finally {
    // The next agent must inherit nothing, not even an advisory lock.
    await resetAndRelease(db);
  }
}
