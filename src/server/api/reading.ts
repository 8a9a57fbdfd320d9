import type { OpenAPIHono, z } from "@hono/zod-openapi";
import { InputError, messageWithoutCommand } from "../../model/errors.js";
import { HttpError } from "../errors.js";
import { errorInApiWords, inApiWords, pageInApiWords } from "../wording.js";
import type { Backend } from "../work/backend.js";
import type { ReportName } from "../work/background.js";
import {
  ChangesQuery,
  DiffQuery,
  FrameQuery,
  LinksQuery,
  PagesQuery,
  PagingQuery,
  SearchQuery,
  SectionQuery,
  UrlQuery,
} from "./requests.js";
import * as schemas from "./schemas.js";

const { sliceOf, reportOf, returning } = schemas;
const ROUTE = { method: "get" as const, tags: ["Reading"] };

/** What can be wrong with a question about one page is that the crawl does not have it. */
function notFound(error: unknown): never {
  throw error instanceof InputError ? new HttpError(404, errorInApiWords(error)) : error;
}

function reworded<Page extends schemas.Page>(slice: schemas.Slice<Page>): schemas.Slice<Page> {
  return { ...slice, items: slice.items.map(pageInApiWords) };
}

async function catchUp(backend: Backend): Promise<number> {
  return backend.index.catchUp(backend.reader, (await backend.status()).running);
}

/** Lists, search, single pages and reports. */
export function addReading(app: OpenAPIHono): void {
  function get<Query extends z.ZodObject, Result extends z.ZodType>(
    path: string,
    summary: string,
    query: Query,
    result: Result,
    read: (query: z.output<Query>, backend: Backend) => Promise<z.output<Result>>,
  ): void {
    const responses = returning<z.ZodType>(result, summary);
    app.openapi({ ...ROUTE, path, summary, request: { query: query as z.ZodObject }, responses }, async (c) =>
      c.json(await read(c.req.valid("query") as z.output<Query>, c.var.backend), 200),
    );
  }

  get("/api/search", "The best matches", SearchQuery, schemas.Hits, async ({ q, limit, ...rest }, backend) => {
    const behind = await catchUp(backend);
    const { hits, noindex } = await backend.reader.ask("search", q, { ...rest, limit: limit + 1 });
    return { hits: hits.slice(0, limit), more: hits.length > limit, noindex, behind };
  });

  get("/api/pages", "The known URLs", PagesQuery, sliceOf(schemas.Page), (query, { reader }) =>
    reader.ask("pages", query).then(reworded),
  );

  get("/api/duplicates", "Copies, grouped by their original", PagingQuery, sliceOf(schemas.Page), (query, { reader }) =>
    reader.ask("duplicates", query).then(reworded),
  );

  get(
    "/api/changes",
    "What recrawls have found, the latest first",
    ChangesQuery,
    sliceOf(schemas.NumberedChange),
    (query, { reader }) => reader.ask("changes", query),
  );

  get(
    "/api/page",
    "One URL: its state, how it was found, its visits",
    UrlQuery,
    schemas.PageDetails,
    async ({ url }, backend) => {
      const page = await backend.reader.ask("page", url).then(pageInApiWords, notFound);
      const isWell = !page.reason && !page.unrenewed && (page.status ?? 0) < 400;
      const objection = isWell ? undefined : await backend.objectionTo(url).catch(messageWithoutCommand);
      return { ...page, objection: objection && inApiWords(objection) };
    },
  );

  get("/api/page/content", "Its main content as Markdown", UrlQuery, schemas.Content, ({ url }, { reader }) =>
    reader.ask("content", url).catch(notFound),
  );

  get(
    "/api/page/section",
    "Where in its text a link's fragment leads",
    SectionQuery,
    schemas.Section,
    ({ url, section }, { reader }) => reader.ask("section", url, section).catch(notFound),
  );

  get(
    "/api/page/shown",
    "The page that a frame of archived copies has come to",
    FrameQuery,
    schemas.Shown,
    async ({ frame }, { frames }) => ({ url: frames.get(frame) }),
  );

  get(
    "/api/page/links",
    "The links from it, or to it",
    LinksQuery,
    schemas.Links,
    async ({ url, direction, ...paging }, backend) => {
      const behind = direction === "in" ? await catchUp(backend) : undefined;
      const links = await backend.reader.ask(direction === "in" ? "linksTo" : "linksFrom", url, paging).catch(notFound);
      return { ...reworded(links), behind };
    },
  );

  get(
    "/api/page/diff",
    "How two of its versions differ",
    DiffQuery,
    schemas.Difference,
    ({ url, from, to }, { reader }) => reader.ask("difference", url, from, to).catch(notFound),
  );

  function report(name: ReportName, summary: string, result: z.ZodType, path = `/api/${name}`): void {
    const responses = returning(reportOf(result), "Made once for each state of the crawl. Ask until it is `current`.");
    app.openapi({ ...ROUTE, path, summary, responses }, async (c) =>
      c.json(await c.var.backend[name].get(await c.var.backend.status()).catch(notFound), 200),
    );
  }

  report("survey", "Hosts, folders, statuses and traps", schemas.Survey);
  report("findings", "Broken links and anchors in the stored crawl", schemas.Findings);
  report(
    "lastRecrawl",
    "What the latest recrawl has checked, and what not",
    schemas.LastRecrawl,
    "/api/recrawls/latest",
  );
}
