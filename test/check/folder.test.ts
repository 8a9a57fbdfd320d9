import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { madeUpWeb } from "../support/crawls.js";
import { serve } from "../support/web.js";
import { tempFolder, tempSite, Workspace } from "../support/workspace.js";
import { checked, page, to, told, writeFiles } from "./support.js";

test("serves a folder as static hosts do, and nothing outside it", async () => {
  const root = tempFolder();
  const fine = [
    "/about",
    "about.html?x=1",
    "docs",
    "docs/#part",
    "a%20b%23.html",
    "100%.html",
    "../../about",
    "same.html",
  ];
  const broken = ["/About.html", "/empty/", "/..%2Fsecret.html", "/out.html", "/about.html/"];
  writeFiles(root, {
    "secret.html": page("secret"),
    "site/index.html": page("home", fine.map(to).join(""), ...broken.map(to)),
    "site/about.html": page("about"),
    "site/a b#.html": page("odd"),
    "site/100%.html": page("percent"),
    "site/docs/index.html": page("docs", '<p id="part">'),
    "site/empty/file.txt": "",
    "site/unlinked.html": page("unlinked", to("docs/#absent")),
    "site/robots.txt": "User-agent: *\nDisallow: /",
  });
  symlinkSync("../secret.html", join(root, "site/out.html"));
  symlinkSync("about.html", join(root, "site/same.html"));
  symlinkSync(".", join(root, "site/loop"));
  const findings = [...(await checked(join(root, "site"), { external: false })).findings()];
  expect(told(findings, { origin: join(root, "site/") })).toEqual([
    "error broken-link index.html:5 About.html",
    "error broken-link index.html:6 empty/",
    "error broken-link index.html:7 ..%2Fsecret.html",
    "error broken-link index.html:8 out.html",
    "error broken-link index.html:9 about.html/",
    "error broken-anchor unlinked.html:4 docs/index.html#absent",
  ]);
  expect(findings.slice(0, 4).map(({ message }) => message)).toEqual([
    "no such file, though there is about.html",
    "the folder has no index.html",
    "no such file",
    "a symbolic link leads out of the folder",
  ]);
});

test("--map puts a folder at its production address, and only the rest of that site is probed", async () => {
  const root = tempFolder();
  const hrefs = [
    "https://a.example/docs/new.html",
    "http://www.a.example/docs/old.html",
    "/docs/new",
    "/blog",
    "/lost",
  ];
  writeFiles(root, { "index.html": page("home", ...hrefs.map(to), '<img src="/logo.png">'), "new.html": page("new") });
  const { options, asked } = madeUpWeb(({ pathname }) => (/blog|logo|old/.test(pathname) ? "there" : undefined));
  const report = await checked(root, { ...options, map: `https://a.example/docs=${root}` });
  expect(told(report.findings(), { origin: `${root}/` })).toEqual([
    "error broken-link index.html:5 old.html",
    "error broken-link index.html:8 https://a.example/lost",
  ]);
  expect(asked.filter((url) => url.includes("docs"))).toEqual([]);
});

test("keeps no crawl, and leaves that of --dir to the real site", async () => {
  const work = new Workspace();
  writeFiles(work.root, { "public/index.html": page("home", to("a.html")), "public/a.html": page("a") });
  expect((await work.ok("check", "public", "--dir", "crawl")).stderr).toContain("keeps no crawl");
  expect(readdirSync(work.root)).toEqual(["public"]);

  const web = await serve({ "/": page("real") });
  await work.ok("check", web.url());
  const before = await work.json("pages");
  rmSync(join(work.root, "public/a.html"));
  const { code, stdout } = await work.run("check", "public", "--dir", "crawl", "--map", `${web.origin}=public`);
  expect([code, stdout]).toEqual([1, expect.stringContaining("in public/index.html:4")]);
  expect(await work.json("pages")).toEqual(before);

  const site = await tempSite();
  (await site.check(join(work.root, "public"))).close();
  expect((await site.status()).fetched).toBe(0);
});

test.each([
  [{ scope: "prefix" }, "--scope does not apply to a folder"],
  [{ guards: true }, "--guards does not apply to a folder"],
  [{ config: "scope: domain" }, "--scope does not apply"],
  [{ delay: 1000 }, "--delay applies to outside links only"],
] as const)("a folder's check refuses %j, which it would override", async (given, message) => {
  const work = new Workspace();
  writeFiles(work.root, { "site/index.html": page("home") });
  const options = "config" in given ? { config: work.write("settings.yml", given.config) } : given;
  await expect(checked(join(work.root, "site"), { ...options, external: false })).rejects.toThrow(message);
});
