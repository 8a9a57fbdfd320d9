import { createRoute, type OpenAPIHono, z } from "@hono/zod-openapi";
import { streamSSE } from "hono/streaming";
import { errorMessage } from "../../model/errors.js";
import { refusal } from "../faults.js";
import { inApiWords } from "../wording.js";
import type { Backend } from "../work/backend.js";
import { CrawlRequest, RecrawlRequest } from "./requests.js";
import { answers, FAULTS, json } from "./responses.js";
import { Rates, Settings, Status } from "./schemas.js";

const EVENT_MS = 500;
/** Proxies close a connection that stays silent. */
const LONGEST_SILENCE_MS = 15_000;

const tags = ["Crawling"];
const started = { 202: json(Status, "The run is under way."), ...FAULTS };

/** Starting, stopping and watching. */
export function addCrawling(app: OpenAPIHono, backend: Backend): void {
  const { runs } = backend;

  async function start(...request: Parameters<typeof runs.start>): Promise<Status> {
    const { running } = await backend.site.status();
    if (runs.isGoing) throw refusal(409, "A run is under way. Wait for it, or stop it first.");
    if (running) throw refusal(409, "Another process is crawling here. Wait for it, or stop it where it was started.");
    await runs.start(...request);
    return backend.status();
  }

  app.openapi(
    createRoute({
      ...{ method: "post", path: "/api/crawls", tags, summary: "Start the crawl, add seeds to it, or resume it" },
      request: { body: { ...json(CrawlRequest, "Seeds and options."), required: true } },
      responses: started,
    }),
    async (c) => {
      const { seeds = [], ...options } = c.req.valid("json");
      return c.json(await start("crawl", seeds, options), 202);
    },
  );

  app.openapi(
    createRoute({
      ...{ method: "post", path: "/api/recrawls", tags, summary: "Fetch again what is due" },
      request: { body: { ...json(RecrawlRequest, "Which pages, and options."), required: true } },
      responses: started,
    }),
    async (c) => c.json(await start("recrawl", [], c.req.valid("json")), 202),
  );

  app.openapi(
    createRoute({
      ...{ method: "post", path: "/api/stop", tags, summary: "Stop this server's run" },
      responses: answers(Status, "It has stopped, with everything saved."),
    }),
    async (c) => {
      if (!runs.isGoing && (await backend.site.status()).running)
        throw refusal(409, "Another process is crawling here. Stop it where it was started.");
      await runs.stop();
      return c.json(await backend.status(), 200);
    },
  );

  app.openapi(
    createRoute({
      ...{ method: "get", path: "/api/status", tags, summary: "Counts, and what is going on" },
      responses: answers(Status, "All counts are 0 while there is no crawl."),
    }),
    async (c) => c.json(await backend.status(), 200),
  );

  app.openapi(
    createRoute({
      ...{ method: "get", path: "/api/settings", tags, summary: "The seeds and the main options" },
      responses: answers(Settings, "As the next run would have them."),
    }),
    async (c) => c.json(await backend.settings(), 200),
  );

  app.openapi(
    createRoute({
      ...{ method: "get", path: "/api/rates", tags, summary: "The latest run's totals over time" },
      responses: answers(Rates, "As far as the run went on while this server was there."),
    }),
    (c) => c.json({ samples: backend.rates.samples }, 200),
  );

  app.openapi(
    createRoute({
      ...{ method: "get", path: "/api/events", tags, summary: "The status, whenever it changes" },
      responses: {
        200: {
          description: "Server-sent events: `status` with a Status, or `fault` with a Fault.",
          content: { "text/event-stream": { schema: z.string() } },
        },
        ...FAULTS,
      },
    }),
    (c) =>
      streamSSE(c, async (stream) => {
        for (let [sent, sentAt] = ["", 0]; !stream.aborted; await stream.sleep(EVENT_MS)) {
          const [event, value] = await backend.status().then(
            (status) => ["status", status] as const,
            (error) => ["fault", { error: inApiWords(errorMessage(error)) }] as const,
          );
          const data = JSON.stringify(value);
          if (data === sent && Date.now() - sentAt < LONGEST_SILENCE_MS) continue;
          [sent, sentAt] = [data, Date.now()];
          await stream.writeSSE({ event, data });
        }
      }),
  );
}
