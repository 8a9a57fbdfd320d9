import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { moved, type Reply, serve, served } from "../support/web.js";
import { pagesOf, tempFolder, tempSite, Workspace } from "../support/workspace.js";
import { filesIn, manifestOf, mirrored } from "./support.js";

const linksTo = (paths: string[]) => paths.map((path) => `<a href="${path}">`).join("");

test("any URL gets a name of its own that every system takes, and links reach it", async () => {
  const paths = [
    ...["/a", "/A", "/a/", "/a.html", "/a.html/b", "/a.php", "/a?x=1", "/a?x=%31%2F", "/Docs/x", "/docs/y"],
    ...["/caf%C3%A9", "/cafe%CC%81", "/CON", "/aux.txt/nul", "/dot.", "/space%20", "/%2E%2E%2Fout", "/..%5C..%5Cout"],
    ...[
      "/c:%3Cx%3E*",
      "/%00%FF",
      "/.git/config",
      "/100%25,",
      `/${"%E8%AA%9E".repeat(200)}`,
      `${"/folder".repeat(60)}/z`,
    ],
  ];
  const { out, textOf, nameOf } = await mirrored(
    (path) => (path === "/" ? linksTo(paths) : paths.includes(path) ? `<p>${path}` : undefined),
    { guards: false },
  );
  const home = pathToFileURL(join(out, nameOf("/")));
  const reached = [...textOf("/").matchAll(/href="(.*?)"/g)].map(([, href]) =>
    readFileSync(fileURLToPath(new URL(href!, home)), "utf8"),
  );
  expect(reached).toEqual(paths.map((path) => `<p>${path}`));

  const names = readdirSync(out, { recursive: true, encoding: "utf8" }).filter((name) => name !== ".manifest.sha256");
  expect(new Set(names.map((name) => name.normalize("NFD").toLowerCase())).size).toBe(names.length);
  for (const name of names) {
    expect(name).not.toMatch(/[<>:"\\|?*\p{Cc}]|[. ](\/|$)|(^|\/)(\.|(con|aux|nul)(\.|\/|$))/iu);
    expect(Buffer.byteLength(name)).toBeLessThan(200);
  }
  expect(readdirSync(join(out, ".."))).toEqual(["mirror"]);
});

test("a file's ending follows its media type, and a large file keeps its bytes", async () => {
  const large = Buffer.alloc(5_000_000, "video");
  const files: Record<string, [string, string, Buffer?]> = {
    "/photo.jpeg": ["image/jpeg", "photo.jpeg"],
    "/thumb.php?id=1": ["image/webp", "thumb-id=1.webp"],
    "/wiki/File.png": ["text/html", "wiki/File.png.html"],
    "/source.html": ["text/plain", "source.txt"],
    "/tool.py": ["text/plain", "tool.py"],
    "/font.woff2": ["application/octet-stream", "font.woff2"],
    "/blob": ["application/x-unknown", "blob.bin"],
    "/film": ["video/mp4", "film.mp4", large],
  };
  const { nameOf, bytesOf, site, out } = await mirrored((path) =>
    path === "/" ? linksTo(Object.keys(files)) : files[path] && served(files[path][0], files[path][2] ?? path),
  );
  for (const [path, [, name]] of Object.entries(files)) expect(nameOf(path).replace(/^.*?\//, "")).toBe(name);
  expect(bytesOf("/film").equals(large)).toBe(true);
  expect(await site.export("mirror", { out })).toMatchObject({ written: 0, unchanged: 9 });
});

test("copies and other spellings lead to the saved page, unless something would be lost", async () => {
  const spellings = Array.from({ length: 40 }, (_, index) => `/item${index % 20}?ref=${index < 20 ? "top" : "side"}`);
  const { site, web, nameOf, textOf } = await mirrored(
    (path) => {
      if (path === "/") return linksTo(["/v1/", "/v2/", "/v1/index.html", "/loop", ...spellings]);
      if (path === "/loop") return moved("/loop");
      if (path.startsWith("/item")) return `<title>${path.split("?")[0]}</title><p>All about ${path.split("?")[0]}`;
      if (/^\/v\d\/(index.html)?$/.test(path)) return '<p>Contents<a href="more">';
      if (/^\/v\d\/more$/.test(path)) return '<p>More<a href="news">';
      return path.endsWith("/news") ? `<p>News of ${path}` : undefined;
    },
    { concurrency: 1, order: "bfs" },
  );
  const pages = await pagesOf(site);
  expect([...pages.values()].some(({ reason }) => reason === "duplicate")).toBe(true);
  expect(new Set(spellings.map(nameOf)).size).toBe(20);
  for (const path of spellings) expect(textOf(path)).toContain(`${path.split("?")[0]}<`);
  expect(nameOf("/v1/index.html")).toBe(nameOf("/v1/"));
  expect(pages.get(web.url("/v2/"))!.duplicateOf).toBe(web.url("/v1/"));
  expect(nameOf("/v2/")).toMatch(/v2\/index.html$/);
  expect(textOf("/v2/")).toContain('href="more.html"');
  expect(textOf("/")).toContain(`href="${web.url("/loop")}"`);
});

test("a second export keeps names, rewrites what changed, and removes only its own files", async () => {
  const routes: Record<string, Reply> = {
    "/": linksTo(["/a", "/z", "/old/page", "/same"]),
    "/a": moved("/z"),
    "/z": "<p>Z",
    "/old/page": "<p>Old",
    "/same": "<p>Same",
  };
  const { site, out, nameOf, textOf } = await mirrored(routes);
  const [same, old, z] = ["/same", "/old/page", "/z"].map(nameOf) as [string, string, string];
  const own = [join(out, "notes.txt"), join(out, same, "../new.html")];
  for (const file of own) writeFileSync(file, "mine");
  utimesSync(join(out, same), 1, 1);
  Object.assign(routes, {
    "/": linksTo(["/a", "/z", "/new"]),
    "/a": "<p>A",
    "/new": "<p>New",
    "/old/page": { status: 410 },
  });
  await site.recrawl({ all: true });

  expect(await site.export("mirror", { out })).toMatchObject({ written: 3, unchanged: 2, removed: 1 });
  expect([nameOf("/same"), nameOf("/z")]).toEqual([same, z]);
  expect([textOf("/a"), textOf("/new")]).toEqual(["<p>A", "<p>New"]);
  expect(statSync(join(out, same)).mtimeMs).toBe(1000);
  expect(existsSync(join(out, old, ".."))).toBe(false);
  for (const file of own) expect(readFileSync(file, "utf8")).toBe("mine");
  expect(existsSync(join(site.dir, "index.db"))).toBe(false);
});

test("a symbolic link in the folder is not followed, and an export that was cut off is made good", async () => {
  const { site, out, nameOf, textOf } = await mirrored({ "/": linksTo(["/sub/a"]), "/sub/a": "<p>A" });
  const [elsewhere, sub] = [tempFolder(), join(out, nameOf("/sub/a"), "..")];
  rmSync(sub, { recursive: true });
  symlinkSync(elsewhere, sub);
  const aborter = new AbortController();
  await expect(
    site.export("mirror", { out, signal: aborter.signal, onWritten: () => aborter.abort() }),
  ).rejects.toThrow("abort");
  await site.export("mirror", { out });
  expect(readdirSync(elsewhere)).toEqual([]);
  expect(textOf("/sub/a")).toBe("<p>A");
  expect(readdirSync(out).sort()).toEqual([
    ".manifest.sha256",
    nameOf("/").split("/")[0],
    "index.html",
    "manifest.json",
  ]);
});

test("the library crawls with assets and exports, and lists several seeds on the start page", async () => {
  const web = await serve({ "/a/": '<img src="/i">', "/b/": "<p>B", "/i": served("image/png", "image") });
  const [site, out] = [await tempSite(), tempFolder()];
  const summary = await site.mirror([web.url("/a/"), web.url("/b/")], { out });
  expect(summary).toMatchObject({ crawl: { ending: "complete" }, mirror: { rows: 3, start: join(out, "index.html") } });
  const start = readFileSync(join(out, "index.html"), "utf8");
  expect(start).not.toContain("refresh");
  for (const path of ["/a/", "/b/"]) expect(start).toContain(`href="${manifestOf(out)[web.url(path)]}"`);
});

test("the commands say what they did, warn of missing assets, and refuse a bad --out before crawling", async () => {
  const web = await serve({ "/": '<img src="/i.png">', "/i.png": served("image/png", "image") });
  const workspace = new Workspace();
  mkdirSync(join(workspace.root, "taken"));
  workspace.write("taken/index.html", "mine");
  for (const [flags, message] of [
    [[], "Add --out FOLDER"],
    [["--out", "taken"], "would be replaced"],
    [["--out", "taken/index.html"], "is a file"],
    [["--out", "crawl/warc"], "part of the crawl"],
  ] as const) {
    expect(await workspace.run("mirror", web.url(), ...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect(web.requests).toEqual([]);

  await workspace.ok("crawl", web.url());
  expect((await workspace.ok("export", "mirror", "--out", "out")).stderr).toContain("without --assets");
  expect((await workspace.ok("export", "wacz", "--out", "a.wacz", "--quiet")).stderr).toContain("without --assets");
  expect(await workspace.run("export", "wacz")).toMatchObject({ code: 2, stdout: "" });
  const { stdout, stderr } = await workspace.ok("mirror", web.url(), "--out", "out", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ rows: 2, written: 2 });
  expect(stderr).not.toContain("--assets");
  expect(filesIn(join(workspace.root, "out"))).toHaveLength(5);

  const closed = await serve(() => (request) => request.socket.destroy());
  const failed = await workspace.run("mirror", closed.url(), "--out", "none", "--dir", "other", "--retries", 0);
  expect(failed.code).toBe(1);
  expect(existsSync(join(workspace.root, "none"))).toBe(false);
});

test("a download of no known type takes the ending of the name that it offers, if that is harmless", async () => {
  const offering = (name: string) =>
    served("application/octet-stream", name, { "content-disposition": `attachment; ${name}` });
  const { nameOf } = await mirrored({
    "/": '<a href="/get?id=1">1</a><a href="/get?id=2">2</a><a href="/get?id=3">3</a>',
    "/get?id=1": offering('filename="../report.DOCX"'),
    "/get?id=2": offering("filename*=UTF-8''%C3%A9.ods"),
    "/get?id=3": offering("filename=page.html"),
  });
  const names = [1, 2, 3].map((id) => nameOf(`/get?id=${id}`).split("/").at(-1));
  expect(names).toEqual(["get-id=1.docx", "get-id=2.ods", "get-id=3.bin"]);
});

test.each(["mirror", "markdown"] as const)(
  "a second %s export keeps the user's edits under another name",
  async (kind) => {
    const paths = ["/same", "/changed", "/gone", "/untouched"];
    const routes: Record<string, Reply> = { "/": linksTo(paths) };
    for (const path of paths) routes[path] = `<title>${path}</title><p>About ${path}`;
    const { site, web } = await mirrored(routes);
    const [out, warnings] = [tempFolder(), [] as string[]];
    const run = () => site.export(kind, { out, onWarning: (message) => warnings.push(message) });
    await run();
    const [same, changed, gone] = paths.map((path) => manifestOf(out)[web.url(path)]) as [string, string, string];
    const edited = [same, changed, gone, kind === "mirror" ? "index.html" : "llms.txt"];
    for (const name of edited) writeFileSync(join(out, name), `my ${name}`);
    Object.assign(routes, { "/changed": "<p>News", "/untouched": "<p>Other news", "/gone": { status: 410 } });
    await site.recrawl({ all: true });
    await run();
    expect(warnings).toEqual([expect.stringContaining("your edits of 4 files")]);
    expect(readFileSync(join(out, changed), "utf8")).toContain("News");

    writeFileSync(join(out, same), "mine again");
    await run();
    const spared = filesIn(out).filter((name) => name.includes(".edited"));
    expect(Object.fromEntries(spared.map((name) => [name, readFileSync(join(out, name), "utf8")]))).toEqual({
      ...Object.fromEntries(edited.map((name) => [`${name}.edited`, `my ${name}`])),
      [`${same}.edited-2`]: "mine again",
    });
  },
);
