import type { Job, OPERATIONS } from "./operations.js";

type Operations = typeof OPERATIONS;
export type Operation = keyof Operations;
export type RequestOf<Name extends Operation> = Parameters<Operations[Name]>[1];
export type ResultOf<Name extends Operation> = Awaited<ReturnType<Operations[Name]>>;
export type NoteOf<Name extends Operation> = Parameters<Operations[Name]>[0] extends Job<infer Note> ? Note : never;

export type ToThread =
  | { kind: "call"; id: number; name: Operation; request: unknown }
  /** The oldest note of this call has been dealt with. */
  | { kind: "heard"; id: number }
  | { kind: "abort"; id: number }
  | { kind: "close" };

export type FromThread =
  | { kind: "note"; id: number; note: unknown }
  | { kind: "result"; id: number; result: unknown }
  | { kind: "fault"; id: number; name: string; message: string; stack?: string };
