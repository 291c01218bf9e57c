// What the tools do. None has a tenant filter or asks who is calling.
import { eq, sql } from 'drizzle-orm';
import { z } from 'zod';
import { type Tx, credits, tickets } from './db.ts';

function define<Input extends z.ZodObject>(
  description: string,
  inputSchema: Input,
  work: (tx: Tx, input: z.output<Input>) => Promise<unknown>,
) {
  // Parsed again, since an approver may have edited it.
  const run = (tx: Tx, input: unknown) => work(tx, inputSchema.parse(input));
  return { description, inputSchema: inputSchema as z.ZodObject, run };
}

export const tools: Record<string, ReturnType<typeof define>> = {
  run_sql: define(
    'Runs one SELECT on tickets (id, subject, is_open) and credits (ticket_id, cents).',
    z.object({ query: z.string() }),
    async (tx, { query }) => (await tx.execute(sql`SELECT wicket.run_sql(${query}) AS reply`)).rows[0].reply,
  ),
  close_ticket: define(
    'Closes a ticket.',
    z.object({ ticket_id: z.int32() }),
    async (tx, { ticket_id }) => {
      const { rowCount } = await tx.update(tickets).set({ is_open: false }).where(eq(tickets.id, ticket_id));
      return rowCount ? `closed ticket ${ticket_id}` : 'no such ticket';
    },
  ),
  credit: define(
    "Gives a ticket's customer store credit.",
    z.object({ ticket_id: z.int32(), cents: z.int32() }),
    async (tx, credit) => {
      await tx.insert(credits).values(credit);
      return `credited ${(credit.cents / 100).toFixed(2)} on ticket ${credit.ticket_id}`;
    },
  ),
};
