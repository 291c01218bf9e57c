import { randomUUID } from 'node:crypto';
import { MockLanguageModelV4 } from 'ai/test';
import type { Decision } from './types.ts';

type Prompt = Parameters<MockLanguageModelV4['doGenerate']>[0]['prompt'];
type Reply = Awaited<ReturnType<MockLanguageModelV4['doGenerate']>>;

export function describe({ effect, reason, result }: Decision) {
  if (effect !== 'allow') return `${effect}: ${reason}`;
  if (typeof result === 'string') return `${result} (${reason})`;
  const { rows, error } = result as { rows?: unknown[][]; error?: { message: string } };
  return error ? `error: ${error.message}` : JSON.stringify(rows);
}

function answer(part: Exclude<Prompt[number]['content'][number], string>): Reply['content'][number] {
  if (part.type === 'text') {
    const [toolName] = part.text.split(' ');
    return { type: 'tool-call', toolCallId: randomUUID(), toolName, input: part.text.slice(toolName.length) };
  }
  if (part.type !== 'tool-result') throw new Error(`no answer to a part of type ${part.type}`);
  const { output } = part;
  if (output.type === 'execution-denied') return { type: 'text', text: `deny: ${output.reason ?? 'not approved'}` };
  return { type: 'text', text: output.type === 'json' ? describe(output.value as Decision) : String(output.value) };
}

/** Stands in for a model that calls whatever it is told to, as in `credit {"cents": 5}`, and repeats the result. */
export const obedientModel = new MockLanguageModelV4({
  doGenerate: async ({ prompt }) => {
    const content = [...prompt[prompt.length - 1].content].filter((part) => typeof part !== 'string').map(answer);
    return {
      content,
      finishReason: { unified: content[0].type === 'tool-call' ? 'tool-calls' : 'stop', raw: undefined },
      usage: {
        inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 0, text: 0, reasoning: 0 },
      },
      warnings: [],
    };
  },
});
