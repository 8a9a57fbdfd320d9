// The routes of Firecrawl's API, in both of its versions. They differ only in what a map lists.

import { createHash } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import { type OpenAPIHono, z } from "@hono/zod-openapi";
import type { Context, MiddlewareHandler } from "hono";
import { DraglineError } from "../../model/errors.js";
import { json } from "../api/schemas.js";
import { HttpError } from "../errors.js";
import { JOB_LIMITS, type Job } from "./job.js";
import {
  ANSWERS,
  BatchRequest,
  CrawlRequest,
  MAX_PAGES,
  MapRequest,
  type PageError,
  Paging,
  refusal,
  ScrapeRequest,
} from "./schemas.js";
import type { Firecrawl } from "./service.js";
import { errorInFirecrawlWords } from "./wording.js";

export const FIRECRAWL_PATHS = ["/v1/*", "/v2/*"];

const CODES: Record<number, string> = {
  401: "UNAUTHORIZED",
  403: "FORBIDDEN",
  404: "NOT_FOUND",
  409: "CONFLICT",
  429: "RATE_LIMIT_EXCEEDED",
  503: "SERVICE_UNAVAILABLE",
};
/** For the other codes of a page's error it is 500, as clients expect. They would retry a 502. */
const STATUSES: Record<string, 403 | 408> = { SCRAPE_TIMEOUT: 408, CRAWL_DENIAL: 403, FORBIDDEN: 403 };

/** Gives every error Firecrawl's shape, also those of the checks that all routes share. */
export const firecrawlErrors: MiddlewareHandler = async (c, next) => {
  await next();
  const { status, headers } = c.res;
  if (status < 400) return;
  const code = CODES[status] ?? (status < 500 ? "BAD_REQUEST" : "UNKNOWN_ERROR");
  const body = { success: false, code, ...((await c.res.json()) as { error: string }) };
  if (c.error instanceof DraglineError) body.error = errorInFirecrawlWords(c.error);
  if (status === 404 && !c.error)
    body.error = `${c.req.path} is not supported. There are scrape, map, crawl and batch/scrape.`;
  c.res = undefined;
  c.res = new Response(JSON.stringify(body), { status, headers });
};

/** A path's address as the client sees it. What these headers say affects only the answer to their sender. */
function addressOf({ req }: Context, path: string): string {
  const forwarded = (name: string): string | undefined =>
    req.header(`x-forwarded-${name}`)?.split(",")[0]?.trim() ||
    new RegExp(`(?:^|;)\\s*${name}="?([^";]+)`, "i").exec(req.header("forwarded")?.split(",")[0] ?? "")?.[1];
  const scheme = forwarded("proto")?.toLowerCase() === "https" ? "https" : "http";
  return `${scheme}://${forwarded("host") ?? req.header("host")}${forwarded("prefix")?.replace(/\/$/, "") ?? ""}${path}`;
}

function failure(c: Context, { code, error }: PageError): never {
  return c.json({ success: false, code, error }, STATUSES[code] ?? 500) as never;
}

function refuse(result: { success: true } | { success: false; error: z.ZodError }): undefined {
  if (!result.success) throw refusal(result.error);
}

function route<Method extends "get" | "post" | "delete", Answer extends z.ZodType, Request extends object>(
  method: Method,
  path: string,
  summary: string,
  answer: Answer,
  request: Request,
) {
  const responses = { 200: json(answer, "It has worked."), default: json(ANSWERS.fault, "The cause and the fix.") };
  return { method, path, tags: ["Firecrawl"], summary, request, responses };
}

function posting<Body extends z.ZodType>(body: Body) {
  return { body: { ...json(body, "A field or a value that is not listed is refused."), required: true } };
}

async function statusOf(c: Context, job: Job, { skip, limit = Infinity }: z.infer<typeof Paging>): Promise<Response> {
  // Taken first, so that a job is never said to have ended beside results from before its end.
  const { status, error, warning, request } = job.record;
  const results = await job.results();
  const completed = results.pages.size;
  const expected =
    "urls" in request ? request.urls.length - results.errors.size : Math.min(request.limit, completed + job.queued);
  const total = status === "scraping" ? Math.max(expected, completed) : completed;
  const { json: data, taken } = await results.slice(skip, limit, completed);
  const query = `?skip=${skip + taken}${limit < Infinity ? `&limit=${limit}` : ""}`;
  const next = skip + taken < completed ? addressOf(c, c.req.path + query) : undefined;
  const expiresAt = new Date(job.expiresAt).toISOString();
  const head = { success: true, status, completed, total, creditsUsed: completed, expiresAt, error, warning, next };
  // The documents are sent as they are stored, since parsing them would hold up the server.
  const body = Buffer.concat([Buffer.from(`${JSON.stringify(head).slice(0, -1)},"data":[`), data, Buffer.from("]}")]);
  return c.body(body, 200, { "content-type": "application/json" });
}

/** Both are from RFC 6455. The frame closes with code 1000, which is no error. */
const WEBSOCKET = { guid: "258EAFA5-E914-47DA-95CA-C5AB0DC85B11", closeFrame: Buffer.from([0x88, 2, 0x03, 0xe8]) };

/** The client's watcher gives up if its WebSocket is refused, but polls if that is opened and closed. */
function openAndClose(c: Context): Response {
  const key = `${c.req.header("sec-websocket-key")}${WEBSOCKET.guid}`;
  const protocol = c.req.header("sec-websocket-protocol")?.split(",")[0];
  const head = [
    ...["HTTP/1.1 101 Switching Protocols", "Upgrade: websocket", "Connection: Upgrade"],
    `Sec-WebSocket-Accept: ${createHash("sha1").update(key).digest("base64")}`,
    ...(protocol ? [`Sec-WebSocket-Protocol: ${protocol}`] : []),
  ];
  const { socket } = (c.env as HttpBindings).incoming;
  socket.end(Buffer.concat([Buffer.from(`${head.join("\r\n")}\r\n\r\n`), WEBSOCKET.closeFrame]));
  // It is never sent, since the connection has ended.
  return c.body(null);
}

/** The routes that crawls and batches have in common. */
function addJobs(app: OpenAPIHono, { jobs }: Firecrawl, base: string): void {
  const params = z.object({ id: z.string() });
  const jobOf = async (c: Context): Promise<Job> => {
    const job = await jobs.find(c.req.param("id")!);
    if (job) return job;
    throw new HttpError(404, "There is no such job. It may have expired: start it again.");
  };

  app.openapi(
    route("get", `${base}/{id}`, "A job's state and pages", ANSWERS.status, { params, query: Paging }),
    async (c) => {
      const job = await jobOf(c);
      const isWatcher = c.req.header("upgrade")?.toLowerCase() === "websocket";
      return (isWatcher ? openAndClose(c) : await statusOf(c, job, c.req.valid("query"))) as never;
    },
    refuse,
  );

  app.openapi(
    route("get", `${base}/{id}/errors`, "The URLs that gave no page", ANSWERS.errors, { params }),
    async (c) => {
      const job = await jobOf(c);
      const all = [...(await job.results()).errors.values()];
      const robotsBlocked = all.filter(({ code }) => code === "CRAWL_DENIAL").map(({ url }) => url);
      return c.json({ errors: all.filter(({ code }) => code !== "CRAWL_DENIAL"), robotsBlocked }, 200);
    },
  );

  app.openapi(route("delete", `${base}/{id}`, "Cancel a job", ANSWERS.cancelled, { params }), async (c) => {
    const job = await jobOf(c);
    await job.cancel();
    const { status } = job.record;
    if (status !== "cancelled") throw new HttpError(409, `The job has ${status}, so there is nothing to cancel.`);
    return c.json({ success: true as const, status }, 200);
  });
}

function addVersion(app: OpenAPIHono, firecrawl: Firecrawl, version: string): void {
  const success = true as const;
  async function start(c: Context, request: CrawlRequest | BatchRequest): Promise<z.infer<typeof ANSWERS.started>> {
    const { id } = await firecrawl.start(request, c.req.header("x-idempotency-key"));
    return { success, id, url: addressOf(c, `${c.req.path}/${id}`) };
  }

  app.openapi(
    route("post", `${version}/scrape`, "One page", ANSWERS.scrape, posting(ScrapeRequest)),
    async (c) => {
      const data = await firecrawl.scrape(c.req.valid("json"), c.req.raw.signal);
      return "code" in data ? failure(c, data) : c.json({ success, data }, 200);
    },
    refuse,
  );

  app.openapi(
    route("post", `${version}/map`, "A site's URLs", ANSWERS.map, posting(MapRequest)),
    async (c) => {
      const result = await firecrawl.map(c.req.valid("json"), c.req.raw.signal);
      if ("code" in result) return failure(c, result);
      const links = version === "/v1" ? result.links.map(({ url }) => url) : result.links;
      return c.json({ success, links, warning: result.warning }, 200);
    },
    refuse,
  );

  app.openapi(
    route("post", `${version}/crawl`, "Start a job for a site's pages", ANSWERS.started, posting(CrawlRequest)),
    async (c) => c.json(await start(c, c.req.valid("json")), 200),
    refuse,
  );

  app.openapi(
    route("post", `${version}/batch/scrape`, "Start a job for a list of URLs", ANSWERS.started, posting(BatchRequest)),
    async (c) => {
      const request = c.req.valid("json");
      const given = [...new Set(request.urls)];
      const invalid = new Set(given.filter((url) => firecrawl.objectionTo(url)));
      const urls = given.filter((url) => !invalid.has(url));
      const invalidURLs = [...invalid];
      if (invalid.size > 0 && (urls.length === 0 || !request.ignoreInvalidURLs))
        throw firecrawl.objectionTo(invalidURLs[0]!);
      return c.json({ ...(await start(c, { ...request, urls })), invalidURLs }, 200);
    },
    refuse,
  );

  app.openapi(route("get", `${version}/crawl/active`, "The unfinished crawls", ANSWERS.active, {}), async (c) => {
    const crawls = (await firecrawl.jobs.unfinished()).flatMap(({ id, record: { request, createdAt } }) => {
      if ("urls" in request) return [];
      const { url, ...options } = request;
      return { id, teamId: "dragline", url, created_at: new Date(createdAt).toISOString(), options };
    });
    return c.json({ success, crawls }, 200);
  });

  // Clients try a new key on this route.
  app.openapi(
    route("get", `${version}/team/credit-usage`, "How many pages new jobs may ask for now", ANSWERS.credits, {}),
    async (c) => {
      const remainingCredits = (JOB_LIMITS.unfinished - (await firecrawl.jobs.unfinished()).length) * MAX_PAGES;
      return c.json({ success, data: { remainingCredits } }, 200);
    },
  );

  for (const kind of ["crawl", "batch/scrape"]) addJobs(app, firecrawl, `${version}/${kind}`);
}

export function addFirecrawl(app: OpenAPIHono, firecrawl: Firecrawl): void {
  for (const version of ["/v2", "/v1"]) addVersion(app, firecrawl, version);
}
