import type { ToolApprovalStatus } from 'ai';
import { type SQL, sql } from 'drizzle-orm';
import { type Tx, select, transaction } from './db.ts';
import { tools } from './tools.ts';
import type { Call, Decision, Held, Terms } from './types.ts';

const asUser = <T>(user: string, value: SQL) => select<T>(value, sql`wicket.act_as_user(${user})`);
const asToken = <T>(token: string, value: SQL, tx?: Tx) => select<T>(value, sql`wicket.act_as_token(${token})`, tx);

export const agentToken = (user: string, org: string) =>
  select<string>(sql`wicket.issue_token()`, sql`wicket.act_as_agent(${org}, on_behalf_of => ${user})`);
export const readOnlyToken = (token: string) => asToken<string>(token, sql`wicket.issue_token('10 min', '{read}')`);
export const toolNames = (token: string) => asToken<string[]>(token, sql`ARRAY(SELECT wicket.available_actions())`);
export const pending = (user: string) => asUser<Held[]>(user, sql`ARRAY(SELECT p FROM wicket.pending_approvals p)`);
export const reject = (user: string, id: string) => asUser<string>(user, sql`wicket.reject(${id})`);
export const approve = (user: string, id: string, { edit = null, rememberFor = null, matching = null }: Terms = {}) =>
  asUser<string>(user, sql`wicket.approve(${id}, ${edit}, ${rememberFor}, ${matching})`);

export async function toolApproval(token: string, { name, input, approvalId }: Call): Promise<ToolApprovalStatus> {
  if (approvalId) return 'approved'; // The SDK asks again on resume. callTool judges the approval, and spends it.
  const { effect, reason, approval_id } = await asToken<Decision>(token, sql`wicket.guard_ask(${name}, ${input})`);
  if (effect === 'hold') return { type: 'user-approval', reason: approval_id };
  return effect === 'allow' ? 'not-applicable' : { type: 'denied', reason };
}

export const callTool = (token: string, { name, input, approvalId }: Call) => transaction(async (tx) => {
  const decision = await asToken<Decision>(token, sql`wicket.guard_call(${name}, ${input}, ${approvalId})`, tx);
  return decision.effect === 'allow' ? { ...decision, result: await tools[name].run(tx, decision.payload) } : decision;
});
