import { createRoute, type OpenAPIHono, type z } from "@hono/zod-openapi";
import { InputError } from "../../model/errors.js";
import { refusal } from "../faults.js";
import { inApiWords } from "../wording.js";
import { type Backend, stateOf } from "../work/backend.js";
import { ChangesQuery, DiffQuery, LinksQuery, PagesQuery, PagingQuery, SearchQuery, UrlQuery } from "./requests.js";
import { answers } from "./responses.js";
import * as schemas from "./schemas.js";

const { sliceOf, reportOf } = schemas;
const tags = ["Reading"];

function question<Path extends string, Query extends z.ZodObject, Answer extends z.ZodType>(
  path: Path,
  summary: string,
  query: Query,
  answer: Answer,
) {
  return createRoute({ method: "get", path, tags, summary, request: { query }, responses: answers(answer, summary) });
}

function report<Path extends string, Result extends z.ZodType>(path: Path, summary: string, result: Result) {
  const responses = answers(reportOf(result), "Made once for each state of the crawl. Ask until it is `current`.");
  return createRoute({ method: "get", path, tags, summary, responses });
}

/** What can be wrong with a question about one page is that the crawl does not have it. */
function orNotFound<Answer>(answer: Promise<Answer>): Promise<Answer> {
  return answer.catch((error) =>
    Promise.reject(error instanceof InputError ? refusal(404, inApiWords(error.message)) : error),
  );
}

/** Lists, search, single pages and reports. */
export function addReading(app: OpenAPIHono, backend: Backend): void {
  const { reader } = backend;
  const catchUp = async (): Promise<number> => backend.index.catchUp((await backend.status()).running);

  app.openapi(question("/api/search", "The best matches", SearchQuery, schemas.Hits), async (c) => {
    const { q: query, limit, offset } = c.req.valid("query");
    const behind = await catchUp();
    const hits = await reader.call("search", { query, offset, limit: limit + 1 });
    return c.json({ hits: hits.slice(0, limit), more: hits.length > limit, behind }, 200);
  });

  app.openapi(question("/api/pages", "The known URLs", PagesQuery, sliceOf(schemas.Page)), async (c) => {
    const query = c.req.valid("query");
    return c.json(await reader.call("pages", { ...query, errors: query.errors === "true" }), 200);
  });

  app.openapi(
    question("/api/duplicates", "Copies, grouped by their original", PagingQuery, sliceOf(schemas.Page)),
    async (c) => c.json(await reader.call("duplicates", c.req.valid("query")), 200),
  );

  app.openapi(
    question("/api/changes", "What recrawls have found, the latest first", ChangesQuery, sliceOf(schemas.Change)),
    async (c) => c.json(await reader.call("changes", c.req.valid("query")), 200),
  );

  app.openapi(
    question("/api/page", "One URL: its state, how it was found, its visits", UrlQuery, schemas.PageDetails),
    async (c) => c.json(await orNotFound(reader.call("page", c.req.valid("query"))), 200),
  );

  app.openapi(question("/api/page/content", "Its main content as Markdown", UrlQuery, schemas.Content), async (c) =>
    c.json(await orNotFound(reader.call("content", c.req.valid("query"))), 200),
  );

  const Links = sliceOf(schemas.LinkedPage).extend({ behind: schemas.behind.optional() });
  app.openapi(question("/api/page/links", "The links from it, or to it", LinksQuery, Links), async (c) => {
    const query = c.req.valid("query");
    const behind = query.direction === "in" ? await catchUp() : undefined;
    return c.json({ ...(await orNotFound(reader.call("links", query))), behind }, 200);
  });

  app.openapi(question("/api/page/diff", "How two of its versions differ", DiffQuery, schemas.Difference), async (c) =>
    c.json(await orNotFound(reader.call("diff", c.req.valid("query"))), 200),
  );

  app.openapi(report("/api/survey", "Hosts, folders, statuses and traps", schemas.Survey), async (c) => {
    const status = await backend.status();
    return c.json(await orNotFound(backend.survey.get(stateOf(status), status.running)), 200);
  });

  app.openapi(report("/api/findings", "Broken links and anchors in the stored crawl", schemas.Findings), async (c) => {
    const status = await backend.status();
    return c.json(await orNotFound(backend.findings.get(stateOf(status), status.running)), 200);
  });
}
