import { DrizzleQueryError, type SQL, sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { boolean, integer, pgTable, text } from 'drizzle-orm/pg-core';
import pg from 'pg';

export const tickets = pgTable('tickets', {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  org_id: text().notNull(),
  subject: text().notNull(),
  is_open: boolean().notNull().default(true),
});

export const credits = pgTable('credits', {
  ticket_id: integer().notNull().references(() => tickets.id),
  cents: integer().notNull(),
});

/** The server and database come from the PG* variables. */
export function connect(user: string) {
  const pool = new pg.Pool({ user, max: 4 });
  // Unheard, a lost connection's error event would end the process. Its next query fails anyway.
  pool.on('connect', (client) => client.on('error', () => {}));
  pool.on('error', (error) => console.error(`${user} lost an idle connection: ${error.message}`));
  return drizzle(pool);
}

export const db = connect('desk_app');

export type Tx = Pick<typeof db, 'execute' | 'insert' | 'update'>;

/** Drizzle's error quotes the query's parameters, which may hold a token. PostgreSQL's own is fit to show a model. */
function rethrowCause(error: unknown): never {
  throw error instanceof DrizzleQueryError ? error.cause : error;
}

export function transaction<T>(work: (tx: Tx) => Promise<T>) {
  return db.transaction(work).catch(rethrowCause);
}

/** Runs SELECT value FROM source, for one value of any type. */
export async function select<T>(value: SQL, source: SQL, tx: Tx = db) {
  const { rows } = await tx.execute(sql`SELECT to_json(${value}) AS value FROM ${source}`).catch(rethrowCause);
  return rows[0].value as T;
}
