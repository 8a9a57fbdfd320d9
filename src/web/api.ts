import type { Status } from "../server/api/schemas.js";

/** A list repeats its parameter. */
export type Query = Record<string, string | number | boolean | string[] | undefined>;

const LOST = "The connection to the server is lost.";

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
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((each) => [name, `${each}`]),
  );
  const given = pairs.filter(([, value]) => value !== "");
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The crawl that is in view. */
export function crawlId(): string | undefined {
  return new URLSearchParams(location.search).get("crawl") || undefined;
}

/** The address of a view or a route, for the crawl in view unless it names another. */
export function inCrawl(address: string): string {
  const [{ pathname, searchParams, hash }, id] = [new URL(address, location.href), crawlId()];
  if (!id || searchParams.has("crawl")) return address;
  return `${pathname}?${new URLSearchParams([["crawl", id], ...searchParams])}${hash}`;
}

async function request(path: string, init: RequestInit): Promise<Response> {
  const secret = token.get();
  const headers = { ...init.headers, ...(secret && { authorization: `Bearer ${secret}` }) };
  const response = await fetch(inCrawl(path), { ...init, headers }).catch(() => {
    throw new ApiError(0, "The server does not answer. See whether dragline serve is still running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  throw new ApiError(response.status, body?.error ?? `The server answers ${response.status}.`);
}

export async function get<Body>(address: string, signal?: AbortSignal): Promise<Body> {
  return (await request(address, { signal })).json();
}

export async function send<Body>(
  method: "POST" | "PATCH" | "DELETE",
  address: string,
  body: object = {},
): Promise<Body> {
  const headers = { "content-type": "application/json" };
  const response = await request(address, { method, body: JSON.stringify(body), headers });
  return response.status === 204 ? (undefined as Body) : response.json();
}

export function post<Body>(address: string, body?: object): Promise<Body> {
  return send("POST", address, body);
}

/** A response as it comes, in the parts that `separator` ends. */
export async function* partsOf(address: string, separator: string, signal: AbortSignal): AsyncIterable<string> {
  const reader = (await request(address, { signal })).body!.pipeThrough(new TextDecoderStream()).getReader();
  const lost = (): never => {
    throw new ApiError(0, LOST);
  };
  try {
    for (let unread = ""; ; ) {
      const { done, value } = await reader.read().catch(lost);
      if (done) return;
      const parts = (unread + value).split(separator);
      unread = parts.pop()!;
      yield* parts;
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
}

/** The server's events. `EventSource` could not send the token. */
export async function* statuses(signal: AbortSignal): AsyncIterable<Status> {
  for await (const event of partsOf("/api/events", "\n\n", signal)) {
    const data = JSON.parse(event.slice(event.indexOf("data: ") + "data: ".length));
    if (event.startsWith("event: fault")) throw new ApiError(500, data.error);
    yield data;
  }
  throw new ApiError(0, LOST);
}
