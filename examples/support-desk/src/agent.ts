// The tools, for the AI SDK.
import { type LanguageModel, type ModelMessage, type ToolSet, ToolLoopAgent, tool } from 'ai';
import { z } from 'zod';
import { callTool, readOnlyToken, toolApproval, toolNames } from './authorize.ts';
import { tools } from './tools.ts';
import type { Call } from './types.ts';

/** The SDK's approval requests in a conversation. Each has pg_wicket's approval id as its reason. */
export function approvalRequests(messages: ModelMessage[]) {
  return messages
    .flatMap(({ role, content }) => (role === 'assistant' && typeof content !== 'string' ? content : []))
    .filter((part) => part.type === 'tool-approval-request')
    .filter((request) => !request.isAutomatic);
}

/** The message that resumes a paused turn. Saying that it is approved does not make it so. */
export function resumption(turn: ModelMessage[], approved: boolean): ModelMessage {
  return {
    role: 'tool',
    content: approvalRequests(turn).map(({ approvalId }) => ({ type: 'tool-approval-response', approvalId, approved })),
  };
}

function callOf(name: string, input: unknown, toolCallId: string, messages: ModelMessage[]): Call {
  const request = approvalRequests(messages).findLast((request) => request.toolCallId === toolCallId);
  return { name, input: input as object, approvalId: request?.reason ?? null };
}

async function agentWith(model: LanguageModel, token: string, ownTools: ToolSet) {
  const offered: ToolSet = { ...ownTools };
  const names = await toolNames(token);
  for (const [name, { description, inputSchema }] of Object.entries(tools).filter(([name]) => names.includes(name))) {
    offered[name] = tool({
      description,
      inputSchema,
      execute: (input, { toolCallId, messages }) => callTool(token, callOf(name, input, toolCallId, messages)),
    });
  }
  return new ToolLoopAgent({
    model,
    tools: offered,
    toolApproval: ({ toolCall: { toolName, input, toolCallId }, messages }) =>
      (toolName in ownTools ? 'not-applicable' : toolApproval(token, callOf(toolName, input, toolCallId, messages))),
  });
}

/** Make one for each turn. It keeps nothing, so any process can resume a conversation from its messages. */
export function createAgent(model: LanguageModel, token: string) {
  const research = tool({
    description: 'Hands a question to a sub-agent, which can read but not change anything.',
    inputSchema: z.object({ task: z.string() }),
    execute: async ({ task }) => {
      const subAgent = await agentWith(model, await readOnlyToken(token), {});
      return (await subAgent.generate({ prompt: task })).text;
    },
  });
  return agentWith(model, token, { research });
}
