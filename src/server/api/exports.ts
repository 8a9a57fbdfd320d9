import { randomUUID } from "node:crypto";
import { createRoute, type OpenAPIHono, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { getMimeType } from "hono/utils/mime";
import { refusal } from "../faults.js";
import type { Backend } from "../work/backend.js";
import type { RequestOf } from "../work/protocol.js";
import { type Streamed, streamed } from "../work/streamed.js";
import { ExportPath, ExportQuery } from "./requests.js";
import { answers, FAULTS } from "./responses.js";
import { DownloadLink } from "./schemas.js";

const LINK_MS = 60_000;
const tags = ["Exports"];
const request = { params: ExportPath, query: ExportQuery };

function attachment(c: Context, { about: name, body }: Streamed<string>): Response {
  return c.body(body, 200, {
    "content-type": getMimeType(name) ?? "application/octet-stream",
    "content-disposition": `attachment; filename="${name}"`,
  });
}

/** A browser saves a large file only from a plain link, which can carry no token. So it gets a link for one use. */
export function addExports(app: OpenAPIHono, { exporter }: Backend, closing: AbortSignal): void {
  const waiting = new Map<string, Streamed<string>>();
  const take = (ticket: string): Streamed<string> | undefined => {
    const file = waiting.get(ticket);
    waiting.delete(ticket);
    return file;
  };
  const discard = (ticket: string): void =>
    void take(ticket)
      ?.body.cancel()
      .catch(() => {});
  closing.addEventListener("abort", () => [...waiting.keys()].forEach(discard));

  const begin = async (c: Context, wanted: RequestOf<"download">): Promise<Streamed<string>> =>
    (await streamed<string>((hooks) => exporter.call("download", wanted, hooks), c.req.raw.signal))!;

  app.openapi(
    createRoute({
      ...{ method: "get", path: "/api/exports/{kind}", tags, request, summary: "Download an export" },
      responses: {
        200: {
          description: "One file. What would be a folder comes as a ZIP file.",
          content: { "application/octet-stream": { schema: z.string().meta({ format: "binary" }) } },
        },
        ...FAULTS,
      },
    }),
    async (c) => {
      // Nobody would read the body of a HEAD request, and the export would wait for ever.
      if (c.req.raw.method === "HEAD") return c.body(null, 200);
      return attachment(c, await begin(c, { ...c.req.valid("param"), ...c.req.valid("query") }));
    },
  );

  app.openapi(
    createRoute({
      ...{ method: "post", path: "/api/exports/{kind}", tags, request, summary: "Prepare an export for a browser" },
      responses: answers(DownloadLink, "Where to get it without a token."),
    }),
    async (c) => {
      const ticket = randomUUID();
      waiting.set(ticket, await begin(c, { ...c.req.valid("param"), ...c.req.valid("query") }));
      setTimeout(discard, LINK_MS, ticket).unref();
      return c.json({ path: `/download/${ticket}` }, 200);
    },
  );

  app.get("/download/:ticket", (c) => {
    const ticket = c.req.param("ticket");
    if (!waiting.has(ticket)) throw refusal(404, "This link was good for one download. Ask for the export again.");
    return c.req.raw.method === "HEAD" ? c.body(null, 200) : attachment(c, take(ticket)!);
  });
}
