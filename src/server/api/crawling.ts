import { type OpenAPIHono, type RouteConfig, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { UnknownUrlError } from "../../model/errors.js";
import type { Catalog } from "../catalog/catalog.js";
import { HttpError } from "../errors.js";
import { errorInApiWords, inApiWords } from "../wording.js";
import type { Backend } from "../work/backend.js";
import { CrawlRequest, FetchRequest, RecrawlRequest } from "./requests.js";
import { ERRORS, json, Rates, returning, Settings, Status } from "./schemas.js";

const EVENT_MS = 500;
/** Proxies close a connection that stays silent. */
const MAX_SILENCE_MS = 15_000;

function route<Path extends string, Responses extends RouteConfig["responses"]>(
  method: "get" | "post",
  path: Path,
  summary: string,
  responses: Responses,
) {
  return { method, path, tags: ["Crawling"], summary, responses };
}

function starting<Path extends string, Body extends z.ZodType>(path: Path, summary: string, body: Body, about: string) {
  const responses = { 202: json(Status, "The run is under way."), ...ERRORS };
  return { ...route("post", path, summary, responses), request: { body: { ...json(body, about), required: true } } };
}

/** Starting, stopping and watching. */
export function addCrawling(app: OpenAPIHono, catalog: Catalog): void {
  async function start({ var: { backend } }: Context, ...run: Parameters<Backend["start"]>): Promise<Status> {
    await catalog.start(backend, ...run);
    return backend.status();
  }

  app.openapi(
    starting(
      "/api/crawls",
      "Start the crawl, add or remove seeds, change its options, or resume it",
      CrawlRequest,
      "Seeds and options.",
    ),
    async (c) => {
      const { seeds = [], ...options } = c.req.valid("json");
      return c.json(await start(c, "crawl", seeds, options), 202);
    },
  );

  app.openapi(
    starting("/api/recrawls", "Check every page for changes", RecrawlRequest, "Which pages, and options."),
    async (c) => c.json(await start(c, "recrawl", [], c.req.valid("json")), 202),
  );

  app.openapi(
    starting("/api/page/fetch", "Get one page that was left out, or try it again", FetchRequest, "Its URL."),
    async (c) => {
      const { backend } = c.var;
      const objection = await backend.askFor(c.req.valid("json").url).catch((error) => {
        throw error instanceof UnknownUrlError ? new HttpError(404, errorInApiWords(error)) : error;
      });
      if (objection) throw new HttpError(409, `This URL cannot be fetched: ${inApiWords(objection)}.`);
      // A run that is going takes it next.
      const status = await backend.status();
      return c.json(status.running ? status : await start(c, "page", [], {}), 202);
    },
  );

  const stopped = returning(Status, "It has stopped, with everything saved.");
  app.openapi(route("post", "/api/stop", "Stop this server's run", stopped), async (c) => {
    const { backend } = c.var;
    if (!backend.runs.isGoing && (await backend.site.status()).running)
      throw new HttpError(409, "Another process is crawling here. Stop it where it was started.");
    await backend.runs.stop();
    return c.json(await backend.status(), 200);
  });

  const status = returning(Status, "All counts are 0 while there is no crawl.");
  app.openapi(route("get", "/api/status", "Counts, and what is going on", status), async (c) => {
    c.var.backend.watch();
    return c.json(await c.var.backend.status(), 200);
  });

  const settings = returning(Settings, "As the next run would have them.");
  app.openapi(route("get", "/api/settings", "The seeds and the options", settings), async (c) =>
    c.json(await c.var.backend.settings(), 200),
  );

  const rates = returning(Rates, "As far as the run went on while this server was there.");
  app.openapi(route("get", "/api/rates", "The latest run's totals over time", rates), (c) =>
    c.json({ samples: c.var.backend.rates.samples }, 200),
  );

  const events = {
    description: "Server-sent events: `status` with a Status, or `fault` with a Fault.",
    content: { "text/event-stream": { schema: z.string() } },
  };
  app.openapi(route("get", "/api/events", "The status, whenever it changes", { 200: events, ...ERRORS }), (c) =>
    streamSSE(c, async (stream) => {
      // The crawl may be deleted meanwhile.
      const current = async (): Promise<Status> => {
        const { backend } = catalog.get(c.var.backend.id);
        backend.watch();
        return backend.status();
      };
      for (let [sent, sentAt] = ["", 0]; !stream.aborted; await stream.sleep(EVENT_MS)) {
        const [event, value] = await current().then(
          (status) => ["status", status] as const,
          (error) => ["fault", { error: errorInApiWords(error) }] as const,
        );
        const data = JSON.stringify(value);
        if (data === sent && Date.now() - sentAt < MAX_SILENCE_MS) continue;
        [sent, sentAt] = [data, Date.now()];
        await stream.writeSSE({ event, data });
      }
    }),
  );
}
