import { expect, test } from "vitest";
import { story, times } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { Workspace } from "../support/workspace.js";

/** A home page that links to `count` pages, each of which gives `reply`. */
function site(count: number, reply: (n: number) => Reply) {
  const paths = times(count, (n) => `/p${n}`);
  return serve((path) =>
    path === "/" ? story("home", paths) : paths.includes(path) ? reply(+path.slice(2)) : undefined,
  );
}

test.each([401, 403, 404])("a seed that answers %i fails the run, and says so even when quiet", async (status) => {
  const web = await serve({ "/": { status, body: "no" } });
  const { code, stderr } = await new Workspace().run("crawl", web.url(), "-q");
  expect([code, stderr]).toEqual([1, expect.stringContaining(`answers ${status}`)]);
});

test("one seed that gives a page is enough", async () => {
  const web = await serve({ "/a": story("a") });
  const { code, stderr } = await new Workspace().run("crawl", web.url("/a"), web.url("/b"), "-q");
  expect([code, stderr]).toEqual([0, `The seed ${web.url("/b")} answers 404.\n`]);
});

test("a recrawl fails if its seed has stopped giving a page", async () => {
  const routes: Record<string, Reply> = { "/": story("home") };
  const [web, work] = [await serve(routes), new Workspace()];
  await work.run("crawl", web.url());
  routes["/"] = { status: 403 };
  const { code, stderr } = await work.run("recrawl", "-q");
  expect([code, stderr]).toEqual([1, expect.stringContaining("answers 403")]);
});

test.each([
  [9, 5, 0],
  [9, 6, 1],
  [8, 8, 0],
])("of a seed and %i pages, %i that fail give exit code %i, and a line each", async (count, failing, expected) => {
  const web = await site(count, (n) => (n < failing ? { status: 500 } : story(`${n}`)));
  const { code, stderr } = await new Workspace().run("crawl", web.url(), "--retries", 0, "-q");
  expect([code, stderr.match(/^http.* failed: the server answered 500/gm)!.length]).toEqual([expected, failing]);
});

test("a host that is parked with most URLs fails a crawl, and any check", async () => {
  const web = await site(30, () => ({ status: 429, headers: { "retry-after": "3600" } }));
  expect(await new Workspace().run("crawl", web.url(), "-q")).toMatchObject({ code: 1, stderr: /is parked/ });
  const { code, stdout } = await new Workspace().run("check", web.url(), "--no-external");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/30 URLs of the site could not be checked.\n$/)]);
});

test("a check that stops at --max-pages passes, and does not speak for the rest", async () => {
  const web = await site(5, (n) => story(`${n}`));
  const { code, stdout } = await new Workspace().run("check", web.url(), "--no-external", "--max-pages", 2);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/the part that was checked.\n$/)]);
});

test.each<[string, Reply]>([
  ["more than 50,000 URLs", served("text/plain", times(50_001, (n) => `http://other.invalid/${n}`).join("\n"))],
  ["could not be read", { status: 500 }],
])("a sitemap gets a line when quiet: %s", async (cause, sitemap) => {
  const web = await serve({ "/": story("home"), "/sitemap.xml": sitemap });
  const { code, stderr } = await new Workspace().run("crawl", web.url(), "--no-external", "--retries", 0, "-q");
  expect([code, stderr]).toEqual([0, expect.stringMatching(new RegExp(`^[^\n]*sitemap.xml[^\n]*${cause}[^\n]*\n$`))]);
});

test("--fail-on-unreachable counts a host that was still resting when time ran out", async () => {
  const routes: Record<string, Reply> = { "/": story("home") };
  const [web, work] = [await serve(routes), new Workspace()];
  await work.run("crawl", web.url());
  routes["/"] = { status: 503, headers: { "retry-after": "300" } };
  expect((await work.run("recrawl", "--fail-on-unreachable", "--max-time", 2)).code).toBe(1);
});

test.each<[string, (elsewhere: string) => Reply]>([
  ["--no-external", (elsewhere) => moved(elsewhere)],
  ["still redirects", () => moved("/robots.txt")],
  ["names no place", () => moved("mailto:webmaster@example.com")],
])("a robots.txt whose redirect cannot be followed allows nothing: %s", async (cause, reply) => {
  const other = await serve({});
  const web = await serve({ "/": story("home"), "/robots.txt": reply(other.url("/robots.txt")) });
  const { code, stderr } = await new Workspace().run("crawl", web.url(), "--no-external");
  expect([code, stderr, web.paths(), other.requests]).toEqual([1, expect.stringContaining(cause), [], []]);
});
