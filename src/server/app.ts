import { readFile } from "node:fs/promises";
import { OpenAPIHono, z } from "@hono/zod-openapi";
import type { Context, Env, Hono, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { methodNotAllowed } from "hono/method-not-allowed";
import { getMimeType } from "hono/utils/mime";
import { builtModule, VERSION } from "../model/package.js";
import { formatSize } from "../model/units.js";
import { type Access, ownerOnly, ownOriginOnly } from "./access.js";
import { addCatalog } from "./api/catalog.js";
import { addCrawling } from "./api/crawling.js";
import { addExports } from "./api/exports.js";
import { addPageRoutes } from "./api/page.js";
import { addReading } from "./api/reading.js";
import { archivedCopies } from "./archive.js";
import type { Catalog } from "./catalog/catalog.js";
import { DEFAULT_ID } from "./catalog/entries.js";
import type { Scheduler } from "./catalog/scheduler.js";
import { errorHandler, HttpError, invalid } from "./errors.js";
import { addFirecrawl, FIRECRAWL_PATHS, firecrawlErrors } from "./firecrawl/routes.js";
import type { Firecrawl } from "./firecrawl/service.js";
import { indexNow, recipientsIn } from "./indexnow.js";
import { type Measured, Metrics } from "./metrics.js";

/** The page runs its one script and no other, and cannot be made to parse text as markup. */
const PAGE_POLICY = [
  ...["default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self'", "connect-src 'self'"],
  ...["frame-src 'self'", "form-action 'none'", "base-uri 'none'", "frame-ancestors 'none'"],
  ...["require-trusted-types-for 'script'", "trusted-types 'none'"],
].join("; ");

async function pageFile(c: Context, name: string): Promise<Response> {
  const body = await readFile(builtModule(`web/${name}`), "utf8").catch(() => {
    throw new HttpError(404, "The web page has not been built. Run `npm run build` where dragline is.");
  });
  return c.body(body, 200, { "content-type": getMimeType(name)!, "content-security-policy": PAGE_POLICY });
}

/** The page holds nothing of the crawl, and so needs no token. It reads its own address to choose the view. */
function addPage(app: Hono<Env>): void {
  for (const name of ["app.js", "app.css", "icon.svg"]) app.get(`/${name}`, (c) => pageFile(c, name));
  app.get("/", (c) => pageFile(c, "index.html"));
  app.get("/:view{[a-z]+}", (c) => pageFile(c, "index.html"));
}

const MAX_BODY_BYTES = 1_000_000;
const DRAIN_MS = 1000;

/** A route may set a policy of its own. */
const HEADERS = {
  "content-security-policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

const safeHeaders: MiddlewareHandler = async (c, next) => {
  await next();
  for (const [name, value] of Object.entries(HEADERS)) if (!c.res.headers.has(name)) c.res.headers.set(name, value);
};

const limitBodies = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError: async ({ req }) => {
    // A connection with an unread body is cut, and its next request would be lost.
    await req.raw.body
      ?.pipeTo(new WritableStream(), { preventCancel: true, signal: AbortSignal.timeout(DRAIN_MS) })
      .catch(() => {});
    throw new HttpError(413, `The body is larger than ${formatSize(MAX_BODY_BYTES)}. Send less at a time.`);
  },
});

function wrongMethod(c: Context, methods: string[]): Response {
  const allow = methods.join(", ");
  return c.json({ error: `This route does not take ${c.req.method}. Use ${allow}.` }, 405, { allow });
}

function describeOthers({ openAPIRegistry: registry }: OpenAPIHono): void {
  registry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  registry.registerPath({
    ...{ method: "get", path: "/metrics", tags: ["Crawling"], summary: "Metrics for Prometheus" },
    request: { query: z.object({ crawl: z.string().optional().describe("Only this crawl's.") }) },
    responses: { 200: { description: "The text format.", content: { "text/plain": { schema: z.string() } } } },
  });
  const notice = {
    ...{ path: "/indexnow", tags: ["IndexNow"], security: [] },
    responses: { "2XX": { description: "Accepted." }, "4XX": { description: "Refused, with the cause." } },
  };
  const crawl = z.string().optional().describe("By default, each crawl that has a seed at the host.");
  const key = { key: z.string(), keyLocation: z.string().optional() };
  const list = z.object({ host: z.string(), ...key, urlList: z.array(z.string()) });
  registry.registerPath({
    ...{ ...notice, method: "get", summary: "A publisher says that a URL has changed" },
    request: { query: z.object({ url: z.string(), ...key, crawl }) },
  });
  registry.registerPath({
    ...{ ...notice, method: "post", summary: "The same for many URLs" },
    request: { query: z.object({ crawl }), body: { content: { "application/json": { schema: list } } } },
  });
}

/** The routes that are about one crawl. */
const OF_A_CRAWL = /^\/api\/(?!catalog\b|(options|seed-lists|sign-out)$)/;
const CRAWL_PARAMETER = {
  name: "crawl",
  in: "query",
  schema: { type: "string" },
  description: "An `id` from /api/catalog. By default, the crawl of `--dir` or `--db`.",
} as const;

/** Gives each route its `crawl`, and an id made of its method and path: `getPageLinks`, `deleteCatalogById`. */
function openApiDocument(app: OpenAPIHono, { token }: Access): object {
  const document = app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "dragline", version: VERSION },
    security: token === undefined ? [] : [{ token: [] }],
  });
  for (const [path, item] of Object.entries(document.paths ?? {})) {
    const words =
      path
        .replace(/^\/api/, "")
        .replaceAll("{", "by/")
        .match(/[a-z\d]+/gi) ?? [];
    for (const method of ["get", "post", "put", "patch", "delete"] as const) {
      const operation = item[method];
      if (!operation) continue;
      operation.operationId ??= method + words.map((word) => word[0]!.toUpperCase() + word.slice(1)).join("");
      if (OF_A_CRAWL.test(path)) operation.parameters = [...(operation.parameters ?? []), CRAWL_PARAMETER];
    }
  }
  return document;
}

/** All crawls, unless one is named. One that cannot be read is left out of those, but for the default one. */
async function measure(catalog: Catalog, id: string | undefined): Promise<Measured[]> {
  const measured: Measured[] = [];
  for (const crawl of id ? [catalog.get(id)] : catalog.all) {
    const labels = crawl.entry.id === DEFAULT_ID ? {} : { crawl: crawl.entry.id };
    const glance = await catalog
      .glance(crawl)
      .catch((error) => (labels.crawl && !id ? undefined : Promise.reject(error)));
    if (glance) measured.push({ labels, status: glance.status, ownWork: crawl.backend.ownWork });
  }
  return measured;
}

interface AppOptions {
  scheduler: Scheduler;
  firecrawl: Firecrawl;
  access: Access;
  closing: AbortSignal;
  onWarning(message: string): void;
  onUnexpected(error: Error): void;
}

export function buildApp(catalog: Catalog, options: AppOptions): OpenAPIHono {
  const { scheduler, firecrawl, access, closing, onWarning, onUnexpected } = options;
  const app = new OpenAPIHono({
    defaultHook: (result) => {
      if (!result.success) throw invalid(result.error);
    },
  });
  app.onError(errorHandler(onUnexpected));
  app.notFound((c) => c.json({ error: "There is no such route. /openapi.json lists those that there are." }, 404));
  for (const path of FIRECRAWL_PATHS) app.use(path, firecrawlErrors);
  app.use(safeHeaders, methodNotAllowed({ app, onMethodNotAllowed: wrongMethod }));

  // Publishers come under any name and with no token, so their routes answer before the checks, with limits of their own.
  app.route("/", indexNow(recipientsIn(catalog), onWarning));

  app.use(ownOriginOnly(access, (path) => path.startsWith("/archive/")));
  for (const path of ["/api/*", "/metrics", "/openapi.json", ...FIRECRAWL_PATHS]) app.use(path, ownerOnly(access));
  app.use(limitBodies);

  app.use((c, next) => {
    if (OF_A_CRAWL.test(c.req.path)) c.set("backend", catalog.get(c.req.query("crawl") || undefined).backend);
    return next();
  });

  addCatalog(app, catalog, scheduler);
  addCrawling(app, catalog);
  addReading(app);
  addExports(app, closing);
  addFirecrawl(app, firecrawl);
  addPageRoutes(app, catalog);
  const metrics = new Metrics();
  app.get("/metrics", async (c) => metrics.respond(c, await measure(catalog, c.req.query("crawl"))));
  app.get("/archive/:pass", archivedCopies(catalog));
  describeOthers(app);
  app.get("/openapi.json", (c) => c.json(openApiDocument(app, access)));
  addPage(app);
  return app;
}
