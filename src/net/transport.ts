import type { FetchFailure } from "../model/fetcher.js";
import type { HeaderField } from "../model/settings.js";

export interface WireRequest {
  method: string;
  url: string;
  origin: string;
  /** All of them, Host first. Values are Latin-1. */
  headers: readonly HeaderField[];
  body: Uint8Array | undefined;
}

export interface ResponseHead {
  status: number;
  statusText: string;
  fields: HeaderField[];
}

/** Hears of one exchange. It ends with exactly one `onEnd` or `onFailure`, unless it is aborted. */
export interface Receiver {
  onSend(address: string | undefined): void;
  onHead(head: ResponseHead): void;
  /** Body bytes without chunk framing. */
  onData(chunk: Buffer): void;
  onEnd(): void;
  onFailure(failure: FetchFailure): void;
}

export interface Flow {
  pause(): void;
  resume(): void;
  /** The receiver hears nothing more. */
  abort(): void;
}

/** Moves the bytes of requests. Limits, cookies and credentials are the business of the layer above. */
export interface Transport {
  /** Never calls the receiver before it has returned. */
  send(request: WireRequest, receiver: Receiver): Flow;
  close(): void;
}

export function formatHead(firstLine: string, fields: readonly HeaderField[]): string {
  let head = firstLine;
  for (const [name, value] of fields) head += `\r\n${name}: ${value}`;
  return `${head}\r\n\r\n`;
}
