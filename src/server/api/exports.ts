import { randomUUID } from "node:crypto";
import { type OpenAPIHono, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { getMimeType } from "hono/utils/mime";
import type { DownloadOptions } from "../../api/explore/download.js";
import { HttpError } from "../errors.js";
import type { Streamed } from "../work/thread.js";
import { type ExportKind, ExportPath, ExportQuery } from "./requests.js";
import { DownloadLink, ERRORS, returning } from "./schemas.js";

const LINK_MS = 60_000;
const ROUTE = { path: "/api/exports/{name}", tags: ["Exports"], request: { params: ExportPath, query: ExportQuery } };
const FILE = {
  description: "One file. What would be a folder comes as a ZIP file.",
  content: { "application/octet-stream": { schema: z.string().meta({ format: "binary" }) } },
};

function attachment(c: Context, { about: { name }, body }: Streamed<"download">): Response {
  return c.body(body, 200, {
    "content-type": getMimeType(name) ?? "application/octet-stream",
    "content-disposition": `attachment; filename="${name}"`,
  });
}

/** A browser saves a large file only from a plain link, which can carry no token. So it gets a link for one use. */
export function addExports(app: OpenAPIHono, closing: AbortSignal): void {
  const waiting = new Map<string, Streamed<"download">>();
  const take = (ticket: string): Streamed<"download"> | undefined => {
    const file = waiting.get(ticket);
    waiting.delete(ticket);
    return file;
  };
  const discard = (ticket: string): void =>
    void take(ticket)
      ?.body.cancel()
      .catch(() => {});
  closing.addEventListener("abort", () => [...waiting.keys()].forEach(discard));

  const begin = async (c: Context, kind: ExportKind, options: DownloadOptions): Promise<Streamed<"download">> =>
    (await c.var.backend.exporter.stream("download", { kind, options }, c.req.raw.signal))!;

  app.openapi(
    { ...ROUTE, method: "get", summary: "Download an export", responses: { 200: FILE, ...ERRORS } },
    async (c) => {
      // Nobody would read the body of a HEAD request, and the export would wait for ever.
      if (c.req.raw.method === "HEAD") return c.body(null, 200);
      return attachment(c, await begin(c, c.req.valid("param").name, c.req.valid("query")));
    },
  );

  const responses = returning(DownloadLink, "Where to get it without a token.");
  app.openapi({ ...ROUTE, method: "post", summary: "Prepare an export for a browser", responses }, async (c) => {
    const ticket = randomUUID();
    const file = await begin(c, c.req.valid("param").name, c.req.valid("query"));
    waiting.set(ticket, file);
    setTimeout(discard, LINK_MS, ticket).unref();
    return c.json({ path: `/download/${ticket}`, empty: file.about.isEmpty }, 200);
  });

  app.get("/download/:ticket", (c) => {
    const ticket = c.req.param("ticket");
    if (!waiting.has(ticket))
      throw new HttpError(404, "This link was good for one download. Ask for the export again.");
    return c.req.raw.method === "HEAD" ? c.body(null, 200) : attachment(c, take(ticket)!);
  });
}
