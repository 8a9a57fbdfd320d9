import { type OpenAPIHono, z } from "@hono/zod-openapi";
import { OPTIONS, type OptionName, optionsOf } from "../../api/settings/table.js";
import type { Catalog } from "../catalog/catalog.js";
import type { Scheduler } from "../catalog/scheduler.js";
import { HttpError } from "../errors.js";
import { inApiWords } from "../wording.js";
import { CatalogChange, CatalogItem, CatalogList, NewCrawl, type OptionInfo, OptionList } from "./catalog-schemas.js";
import { ERRORS, json, returning } from "./schemas.js";

const ALL = { path: "/api/catalog", tags: ["Catalog"] };
const ONE = { path: "/api/catalog/{id}", tags: ["Catalog"], request: { params: z.object({ id: z.string() }) } };

function describeOption(name: OptionName): OptionInfo {
  const spec = OPTIONS[name];
  const { type, label = name, help, takes, group, default: usual } = spec;
  const kind =
    typeof type === "string" ? { kind: type as OptionInfo["kind"] } : { kind: "choice" as const, choices: [...type] };
  const value = (usual === Infinity ? undefined : usual) as OptionInfo["default"];
  return { name, label, help: inApiWords(help), ...kind, takes, default: value, group, stored: "default" in spec };
}

/** The list of crawls, and what a request may set in one. */
export function addCatalog(app: OpenAPIHono, catalog: Catalog, scheduler: Scheduler): void {
  const list = returning(CatalogList, "That of `--dir` or `--db` first, and then the oldest.");
  app.openapi({ ...ALL, method: "get", summary: "The crawls", responses: list }, async (c) => {
    const items: CatalogItem[] = [];
    for (const crawl of catalog.all) items.push(await catalog.describe(crawl));
    return c.json({ items }, 200);
  });

  app.openapi(
    {
      ...{ ...ALL, method: "post", summary: "Make a crawl" },
      request: { body: { ...json(NewCrawl, "Its name, schedule, seeds and options."), required: true } },
      responses: { 201: json(CatalogItem, "The new crawl."), ...ERRORS },
    },
    async (c) => {
      const { name, schedule, seeds = [], ...options } = c.req.valid("json");
      if (seeds.length === 0 && Object.values(options).some((value) => value !== null))
        throw new HttpError(400, "Options are stored by a crawl's first run. Give `seeds` too, or leave them out.");
      const crawl = await catalog.create({
        name: name ?? undefined,
        schedule: schedule ? scheduler.plan(schedule) : undefined,
      });
      try {
        if (seeds.length > 0) await catalog.start(crawl.backend, "crawl", seeds, options);
      } catch (error) {
        await catalog.delete(crawl.entry.id);
        throw error;
      }
      return c.json(await catalog.describe(crawl), 201);
    },
  );

  const responses = returning(CatalogItem, "The crawl.");
  app.openapi({ ...ONE, method: "get", summary: "One crawl", responses }, async (c) =>
    c.json(await catalog.describe(catalog.get(c.req.valid("param").id)), 200),
  );

  const request = { ...ONE.request, body: { ...json(CatalogChange, "What is left out stays."), required: true } };
  app.openapi({ ...ONE, method: "patch", summary: "Change its name or schedule", request, responses }, async (c) => {
    const { name, schedule } = c.req.valid("json");
    const crawl = await catalog.update(c.req.valid("param").id, (entry) => ({
      ...(name !== undefined && { name: name ?? undefined }),
      ...(schedule !== undefined && { schedule: schedule ? scheduler.plan(schedule, entry.schedule) : undefined }),
    }));
    return c.json(await catalog.describe(crawl), 200);
  });

  const deleted = returning(z.object({ id: z.string() }), "Its run is stopped, and its files are gone.");
  app.openapi({ ...ONE, method: "delete", summary: "Delete it", responses: deleted }, async (c) => {
    const { id } = c.req.valid("param");
    await catalog.delete(id);
    return c.json({ id }, 200);
  });

  const options = { ...ALL, path: "/api/options", responses: returning(OptionList, "Those that a request may set.") };
  app.openapi({ ...options, method: "get", summary: "The options of a crawl" }, (c) =>
    c.json({ items: optionsOf("request").map(describeOption) }, 200),
  );
}
