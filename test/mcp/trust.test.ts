import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { story } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { connect } from "./client.js";

/** A server under a name that is private by no spelling. */
async function named(name: string) {
  const web = await serve({ "/": story(name, "/a"), "/a": story(`${name} a`), "/b": story(`${name} b`) });
  return { web, url: `http://${name}:${web.port}/`, flags: ["--resolve", `${name}:${web.port}:127.0.0.1`] };
}

test("takes no file, login, setting or private address from the model", async () => {
  const [web, workspace] = [await serve({ "/": story("home") }), new Workspace()];
  const list = workspace.write("seeds.txt", web.url());
  const { refusal } = await connect(workspace);
  for (const host of ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
    expect(await refusal("crawl", { urls: [`http://${host}:${web.port}/`] })).toMatch(/--allow-private/);
  for (const url of [list, `file://${list}`, "-"])
    expect(await refusal("crawl", { urls: [url] })).toMatch(/not a web address/);
  expect(await refusal("crawl", { urls: [web.url().replace("//", "//ann:secret@")] })).toMatch(
    /ann:\*\*\*@.* holds a login/,
  );
  for (const extra of [{ seeds: list }, { config: list }, { allowPrivate: true }])
    expect(await refusal("crawl", { urls: [web.url()], ...extra })).toMatch(/Unrecognized key/);
  expect([web.requests, existsSync(workspace.dir)]).toEqual([[], false]);
});

test("never sends the user's login to a seed that the model chose, until the user names it", async () => {
  const [docs, workspace] = [await named("docs.test"), new Workspace()];
  const { call } = await connect(workspace, ...docs.flags);
  expect(await call("crawl", { urls: [docs.url] })).toMatchObject({ ending: "complete" });
  const signedIn = () => docs.web.requests.filter(({ headers }) => headers.authorization).length;
  await workspace.ok("recrawl", "--all", "--user", "ann:secret");
  expect(signedIn()).toBe(0);
  await workspace.ok("crawl", docs.url, "--user", "ann:secret");
  await workspace.ok("recrawl", "--all", "--user", "ann:secret");
  expect(signedIn()).toBeGreaterThan(0);
});

test("lets the model onto a private host that is a seed, and onto no other host from there", async () => {
  const [own, other, workspace] = [await named("own.test"), await named("other.test"), new Workspace()];
  await workspace.ok("crawl", own.web.url());
  const { call, refusal } = await connect(workspace, ...other.flags);
  expect(await call("crawl", { urls: [own.web.url("/b")] })).toMatchObject({ visited: 1 });
  expect(await refusal("crawl", { urls: [other.web.url()] })).toMatch(/on this machine/);
  expect(await refusal("crawl", { urls: [other.url] })).toMatch(/on a new host/);
  expect(other.web.requests).toEqual([]);
});

test("does not take a stored --allow-private, or a seed's name on another port, for leave", async () => {
  const [own, other, workspace] = [await named("own.test"), await named("own.test"), new Workspace()];
  const third = await named("third.test");
  await workspace.ok("crawl", own.url, ...own.flags, ...other.flags, ...third.flags, "--allow-private");
  const { refusal } = await connect(workspace);
  expect(await refusal("crawl", { urls: [other.url] })).toMatch(/another port/);
  expect(await refusal("crawl", { urls: [third.url] })).toMatch(/on a new host/);
  expect([...other.web.requests, ...third.web.requests]).toEqual([]);
});

test("does not carry a stored --ignore-robots to another host", async () => {
  const [own, other, workspace] = [await named("own.test"), await named("other.test"), new Workspace()];
  await workspace.ok("crawl", own.web.url(), "--ignore-robots");
  const { refusal } = await connect(workspace, "--allow-private");
  expect(await refusal("crawl", { urls: [other.web.url()] })).toMatch(/--no-ignore-robots/);
  expect(other.web.requests).toEqual([]);
});

test("goes on with the user's credentials, and sends them to no seed of the model's", async () => {
  const [own, other, workspace] = [await named("own.test"), await named("other.test"), new Workspace()];
  const flags = [...own.flags, ...other.flags, "--user", "ann:secret"];
  await workspace.ok("crawl", own.url, ...flags, "--max-pages", 1);
  const { call, refusal } = await connect(workspace, ...flags, "--allow-private");
  for (const url of [other.url, `${own.url}b`])
    expect(await refusal("crawl", { urls: [url] })).toMatch(/cannot become one/);
  expect(await call("crawl", { urls: [own.url] })).toMatchObject({ visited: 1, fetched: 2 });
  expect(own.web.requests.find(({ path }) => path === "/a")!.headers.authorization).toMatch(/^Basic /);
  expect([other.web.requests, own.web.count("/b")]).toEqual([[], 0]);
});

test("offers no tool that makes requests with --read-only, and refuses bad flags at its start", async () => {
  const workspace = new Workspace();
  const { tools } = await connect(workspace, "--read-only");
  expect(tools.map(({ name }) => name)).toEqual(["search", "read_page", "list_changes", "list_broken_links", "status"]);
  for (const flags of [
    ["--call-pages", "0"],
    ["--cookies", "-"],
    ["--cookies", "absent.txt"],
  ])
    expect(await workspace.run("mcp", ...flags)).toMatchObject({ code: 2, stdout: "" });
});
