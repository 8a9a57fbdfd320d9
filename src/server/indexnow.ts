import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import { type Notice, type NotifyResult, notify } from "../api/notices/notices.js";
import { RateLimit } from "../api/notices/rate-limit.js";
import type { Storage } from "../api/storage.js";
import { errorMessage } from "../model/errors.js";
import type { Catalog } from "./catalog/catalog.js";
import { DEFAULT_ID } from "./catalog/entries.js";

/** The name under which a caller is rate-limited: its address, or for IPv6 its /64, which one subscriber has whole. */
export function clientOf({ env }: Context): string {
  const address = (env as Partial<HttpBindings> | undefined)?.incoming?.socket.remoteAddress ?? "";
  if (!address.includes(":") || address.includes(".")) return address.replace(/^::ffff:/, "");
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  return [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail].slice(0, 4).join(":");
}

const PATH = "/indexnow";
/** Room for 10,000 URLs of 400 characters. */
const MAX_BODY_BYTES = 4_000_000;

/** The text depends on the status alone, so that a stranger learns nothing else about the crawl. */
const RESPONSES = {
  taken: [200, "Received."],
  malformed: [400, "Send GET with url and key, or POST JSON with host, key and a urlList of 1 to 10,000 URLs."],
  unverified: [403, "The key file could not be read, or does not hold this key."],
  unfit: [422, "The key or its location is not valid for these URLs, or they are not taken here."],
  "too-many": [429, "Too many notices. Try again after the time in Retry-After."],
} as const satisfies Record<NotifyResult["outcome"], [number, string]>;

// Some publishers' libraries write an empty value for what they do not have.
const keyLocation = z
  .string()
  .nullish()
  .transform((text) => text || undefined);
const QUERY = z
  .object({ url: z.string(), key: z.string(), keyLocation })
  .transform(({ url, ...rest }): Notice => ({ ...rest, urls: [url] }));
const BODY = z
  .object({ host: z.string(), key: z.string(), keyLocation, urlList: z.custom<string[]>(Array.isArray) })
  .transform(({ urlList, ...rest }): Notice => ({ ...rest, urls: urlList }));

function respond(context: Context, result: NotifyResult): Response {
  const [status, text] = RESPONSES[result.outcome];
  if (result.outcome === "too-many") context.header("Retry-After", `${result.retryAfterSeconds}`);
  return context.text(`${text}\n`, status, { "Cache-Control": "no-store" });
}

/** The crawls that a notice may be for, given the `crawl` of its address. */
type Recipients = (notice: Notice, crawl: string | undefined) => Promise<Storage[]>;

/** Without a `crawl`, which a publisher's software may not let one add: the default one, and each with a seed at that host. */
export function recipientsIn(catalog: Catalog): Recipients {
  return async ({ urls }, id) => {
    const hostname = URL.parse(String(urls[0]))?.hostname ?? "";
    const found: Storage[] = [];
    for (const crawl of catalog.all) {
      const hasSeed = async () => (await catalog.glance(crawl).catch(() => undefined))?.hostnames.has(hostname);
      const isMeant = id ? crawl.entry.id === id : crawl.entry.id === DEFAULT_ID || (await hasSeed());
      if (isMeant) found.push(crawl.backend.explorer.storage);
    }
    return found;
  };
}

/** It is taken if any crawl takes it. A wrong key is wrong for all, and is looked up only once. */
async function notifyAll(storages: Storage[], notice: Notice, clock: () => number): Promise<NotifyResult> {
  let best: NotifyResult = { outcome: "unfit" };
  for (const storage of storages) {
    const crawl = await storage.stored();
    const result = crawl && (await notify(crawl, notice, clock));
    if (!result || result.outcome === "unfit") continue;
    // A publisher that is told to come again reaches the other crawls then.
    if (result.outcome !== "taken") return result;
    best = result;
  }
  return best;
}

/** The routes of the IndexNow receiver, at /indexnow. They need no token. */
export function indexNow(recipients: Recipients, warn: (message: string) => void, clock = Date.now): Hono {
  const [ofClient, ofAll] = [
    new RateLimit({ burst: 60, perMinute: 60 }),
    new RateLimit({ burst: 300, perMinute: 600 }),
  ];
  const take = async (context: Context, notice: Notice | undefined): Promise<Response> => {
    if (!notice) return respond(context, { outcome: "malformed" });
    try {
      return respond(context, await notifyAll(await recipients(notice, context.req.query("crawl")), notice, clock));
    } catch (error) {
      // An error's message may name the crawl's folder or database.
      warn(`An IndexNow notice was not taken: ${errorMessage(error)}`);
      return context.text("The notice could not be stored. Try again later.\n", 503, { "Retry-After": "60" });
    }
  };
  return new Hono()
    .use(PATH, async (context, next) => {
      // A client that is over its own limit takes nothing from the others'.
      const wait = ofClient.spend(clientOf(context), clock()) || ofAll.spend("", clock());
      return wait > 0 ? respond(context, { outcome: "too-many", retryAfterSeconds: wait }) : next();
    })
    .get(PATH, (context) => take(context, QUERY.safeParse(context.req.query()).data))
    .post(
      PATH,
      bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (context) => context.text("The body is too large.\n", 413) }),
      async (context) => take(context, BODY.safeParse(await context.req.json().catch(() => undefined)).data),
    );
}
