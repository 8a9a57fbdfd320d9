// What the web page needs of the server beside its crawls.
import { type OpenAPIHono, z } from "@hono/zod-openapi";
import { readSeedText } from "../../api/inputs/seed-list.js";
import type { Catalog } from "../catalog/catalog.js";
import { inApiWords } from "../wording.js";
import { newArchivePath } from "../work/backend.js";
import { SeedList, SeedText } from "./catalog-schemas.js";
import { json, returning } from "./schemas.js";

const ROUTE = { method: "post" as const, tags: ["The web page"] };
const MAX_WARNINGS = 5;

export function addPageRoutes(app: OpenAPIHono, catalog: Catalog): void {
  app.openapi(
    {
      ...{ ...ROUTE, path: "/api/seed-lists", summary: "Read the URLs in a pasted list" },
      request: { body: { ...json(SeedText, "The list."), required: true } },
      responses: returning(SeedList, "Nothing is stored or fetched."),
    },
    (c) => {
      const { seeds, warnings } = readSeedText(c.req.valid("json").text);
      const rest = warnings.length > MAX_WARNINGS ? [`And ${warnings.length - MAX_WARNINGS} more.`] : [];
      return c.json({ seeds, warnings: [...warnings.slice(0, MAX_WARNINGS).map(inApiWords), ...rest] }, 200);
    },
  );

  const responses = returning(z.object({}), "Whoever has the token finds the new `archivePath` in the status.");
  app.openapi({ ...ROUTE, path: "/api/sign-out", summary: "End the addresses of all archives", responses }, (c) => {
    for (const { backend } of catalog.all) backend.archivePath = newArchivePath();
    return c.json({}, 200);
  });
}
