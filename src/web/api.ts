import type { Status } from "../server/api/schemas.js";

export type Query = Record<string, string | number | boolean | undefined>;

/** `status` is 0 if the server gave no response. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A cookie would go to every port of this host, a crawled site's too. Storage belongs to this origin alone. */
export const token = {
  get: (): string | null => localStorage.getItem("token"),
  set: (text: string): void => localStorage.setItem("token", text),
  forget: (): void => localStorage.removeItem("token"),
};

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${search}` : path;
}

async function request(path: string, init: RequestInit): Promise<Response> {
  const secret = token.get();
  const headers = { ...init.headers, ...(secret && { authorization: `Bearer ${secret}` }) };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new ApiError(0, "The server does not answer. See whether dragline serve is still running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  throw new ApiError(response.status, body?.error ?? `The server answers ${response.status}.`);
}

export async function get<Body>(address: string, signal?: AbortSignal): Promise<Body> {
  return (await request(address, { signal })).json();
}

export async function post<Body>(address: string, body: object = {}): Promise<Body> {
  const headers = { "content-type": "application/json" };
  return (await request(address, { method: "POST", body: JSON.stringify(body), headers })).json();
}

/** The server's events. `EventSource` could not send the token. */
export async function* statuses(signal: AbortSignal): AsyncIterable<Status> {
  const reader = (await request("/api/events", { signal })).body!.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const piece = await reader.read().catch(() => undefined);
    if (!piece || piece.done) throw new ApiError(0, "The connection to the server is lost.");
    const events = (unread + piece.value).split("\n\n");
    unread = events.pop()!;
    for (const event of events) {
      const data = JSON.parse(event.slice(event.indexOf("data: ") + "data: ".length));
      if (event.startsWith("event: fault")) throw new ApiError(500, data.error);
      yield data;
    }
  }
}
