/** A tool's call. One that was held comes back with its approval's id. */
export interface Call {
  name: string;
  input: object;
  approvalId: string | null;
}

export type Decision = { reason: string; payload?: object; result?: unknown } & (
  | { effect: 'hold'; approval_id: string }
  | { effect: 'allow' | 'deny'; approval_id: string | null }
);

/** A held call, as its approver sees it. */
export interface Held {
  id: string;
  action: string;
  payload: object;
  reason: string;
}

/** An approver may change the input, and may let the answer stand for later calls whose input contains `matching`. */
export interface Terms {
  edit?: object | null;
  rememberFor?: string | null;
  matching?: object | null;
}
