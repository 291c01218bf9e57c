import type { ModelMessage } from 'ai';
import { createAgent, resumption } from './agent.ts';
import { agentToken, approve, pending, reject } from './authorize.ts';
import { db } from './db.ts';
import { connectClient } from './mcp.ts';
import { describe, obedientModel } from './model.ts';
import type { Terms } from './types.ts';

/** If the call is held, Ann rejects it, or approves it on these terms. */
async function chat(login: string, org: string, content: string, answer: Terms | 'reject' = 'reject') {
  console.log(`${login}: ${content}`);
  const agent = await createAgent(obedientModel, await agentToken(`oidc:${login}`, org));
  const messages: ModelMessage[] = [{ role: 'user', content }];
  let reply = await agent.generate({ messages });
  for (const { id, reason } of await pending('oidc:ann')) {
    const status = await (answer === 'reject' ? reject('oidc:ann', id) : approve('oidc:ann', id, answer));
    console.log(`  held: ${reason}\n  ann: ${status}${answer === 'reject' ? '' : ` ${JSON.stringify(answer)}`}`);
    messages.push(...reply.responseMessages, resumption(reply.responseMessages, status === 'approved'));
    reply = await agent.generate({ messages });
  }
  console.log(`  ${reply.text}`);
}

async function overMcp(login: string) {
  const client = await connectClient(await agentToken(`oidc:${login}`, 'acme'));
  console.log(`${login}, over MCP: tools/list\n  ${(await client.listTools()).tools.map(({ name }) => name).join(', ')}`);
  const { content: [reply] } = await client.callTool({ name: 'close_ticket', arguments: { ticket_id: 1 } });
  if (reply.type === 'text') console.log(`${login}, over MCP: close_ticket\n  ${describe(JSON.parse(reply.text))}`);
  await client.close();
}

await chat('bob', 'acme', 'run_sql {"query": "SELECT id, subject FROM tickets ORDER BY id"}');
await chat('dee', 'globex', 'credit {"ticket_id": 1, "cents": 500}');
await chat('bob', 'acme', 'credit {"ticket_id": 1, "cents": 9000}', { edit: { ticket_id: 1, cents: 3000 } });
await chat('bob', 'acme', 'credit {"ticket_id": 2, "cents": 2500}', { rememberFor: '1 hour', matching: { ticket_id: 2 } });
await chat('bob', 'acme', 'credit {"ticket_id": 2, "cents": 4000}');
await chat('bob', 'acme', 'credit {"ticket_id": 2, "cents": 1000}');
await chat('bob', 'acme', `research ${JSON.stringify({ task: 'run_sql {"query": "SELECT sum(cents) FROM credits"}' })}`);
await overMcp('cy');
await overMcp('bob');
await db.$client.end();
