// The same tools, for MCP clients.
import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport, type ListToolsResult, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { callTool, toolNames } from './authorize.ts';
import { tools } from './tools.ts';

const approval_id = z.uuid().optional().describe('If the call was held, repeat it with this once it is approved.');

/** Each request is decided when it comes, so a change of rights holds on a connection that is already open. */
export function createServer(token: string) {
  const mcp = new McpServer({ name: 'support-desk', version: '1.0.0' });
  for (const [name, { description, inputSchema }] of Object.entries(tools)) {
    const config = { description, inputSchema: inputSchema.extend({ approval_id }) };
    mcp.registerTool(name, config, async ({ approval_id, ...input }) => {
      const decision = await callTool(token, { name, input, approvalId: (approval_id as string | undefined) ?? null });
      return { content: [{ type: 'text', text: JSON.stringify(decision) }], isError: decision.effect !== 'allow' };
    });
  }
  mcp.server.use('tools/list', async (request, context, next) => {
    const names = await toolNames(token);
    const list = await next(request, context) as ListToolsResult;
    return { ...list, tools: list.tools.filter(({ name }) => names.includes(name)) };
  });
  return mcp;
}

/** A client of a server in this process. */
export async function connectClient(token: string) {
  const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: 'support-desk-client', version: '1.0.0' });
  await createServer(token).connect(serverEnd);
  await client.connect(clientEnd);
  return client;
}
