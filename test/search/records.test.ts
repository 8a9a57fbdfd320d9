import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseCsv } from "csv-parse/sync";
import { expect, test } from "vitest";
import { type DataRecord, type ExportOptions, extract, type Site } from "../../src/index.js";
import { html, story } from "../support/pages.js";
import { tempFolder } from "../support/workspace.js";
import { crawled } from "./crawled.js";

type Options = Omit<ExportOptions, "out">;

async function exported(site: Site, options: Options = {}) {
  const out = join(tempFolder(), "records");
  const warnings: string[] = [];
  const { rows } = await site.export("records", { out, onWarning: (warning) => warnings.push(warning), ...options });
  return { text: readFileSync(out, "utf8"), rows, warnings };
}

const sheet = async (site: Site, options?: Options) =>
  parseCsv<Record<string, string>>((await exported(site, options)).text, { columns: true });

async function records(site: Site, options?: Options): Promise<DataRecord[]> {
  const { text } = await exported(site, { format: "jsonl", ...options });
  return text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
}

const flat = (n: number, facts: string) =>
  `<div class=flat data-id=f${n}><h2><a href="/flat/${n}">Flat number ${n}</a></h2>${facts}<p class=cost>€${n}00</p></div>`;
const list = (numbers: number[], facts: (n: number) => string) =>
  html(`Flats ${numbers}`, `<main>${numbers.map((n) => flat(n, facts(n))).join("")}</main>`);

test("the pages of a template share their columns, also a last page with one item", async () => {
  const size = (n: number) => `<div class=x1>${n} rooms</div>`;
  const { site } = await crawled(
    {
      "/flats?page=3": list([7], size),
      "/flats": list([1, 2, 3], size),
      "/flats?page=2": list([4, 5, 6], (n) => `<span class=y2>Near stop ${n}</span>${size(n)}`),
    },
    { depth: 0 },
  );
  const rows = (await sheet(site)).sort((a, b) => a.title!.localeCompare(b.title!));
  const columnOf = (value: string) => Object.keys(rows[3]!).find((name) => rows[3]![name] === value)!;
  expect(rows.map((row) => row[columnOf("4 rooms")])).toEqual([1, 2, 3, 4, 5, 6, 7].map((n) => `${n} rooms`));
  expect(rows.filter((row) => row[columnOf("Near stop 4")])).toHaveLength(3);
  expect(Object.keys(rows[0]!)).toEqual(["title", "url", "price", "currency", "text", "text_2", "type", "page"]);
});

test("extract gives what the export does, and pages without records are counted", async () => {
  const flats = list([1, 2, 3], (n) => `<p class=author>Agent ${n}</p>`);
  const kettle = html("Kettle", "<h1>Kettle</h1><p class=price>£20</p><button>Add to cart</button>");
  const { site, web } = await crawled({ "/flats": flats, "/kettle": kettle, "/about": story("about") }, { depth: 0 });
  const url = web.url("/flats");
  expect(await records(site, { include: ["/flats"] })).toEqual((await extract(flats, { url, records: true })).records);
  expect(await extract(flats, { url })).not.toHaveProperty("records");
  expect(await sheet(site, { type: "product" })).toMatchObject([{ title: "Kettle", price: "20", type: "product" }]);
  expect(await exported(site)).toMatchObject({
    rows: 4,
    warnings: [expect.stringContaining(`no records on 1 page: ${web.url("/about")}`)],
  });
  expect((await exported(site, { type: "job" })).warnings[0]).toMatch(/No record is of the type job/);
});

test("selectors apply inside each match, under any name", async () => {
  const facts = (n: number) => (n === 2 ? "" : `<i>=SUM(${n})</i><i>b</i>`);
  const terms = "<dl><dt>Ale<dd>Brown<dt>Gin<dt>Rum<dd>Dark</dl>";
  const { site, web } = await crawled({ "/": list([1, 2], facts) + terms }, { depth: 0 });
  const select = ["page=a@href", "Rent (EUR)=> .cost", "__proto__=@data-id", "type=i"];
  expect((await exported(site, { each: ".flat", select })).text.split("\r\n")).toEqual([
    "page,Rent (EUR),__proto__,type,_type,_page",
    `${web.url("/flat/1")},€100,f1,"'=SUM(1)\nb",item,${web.url("/")}`,
    `${web.url("/flat/2")},€200,f2,,item,${web.url("/")}`,
    "",
  ]);
  const fields = async (options: Options) => (await records(site, options)).map((record) => record.fields);
  expect(await fields({ each: "dt", select: { term: ":scope", sense: "+ dd" } })).toEqual([
    { term: "Ale", sense: "Brown" },
    { term: "Gin", sense: "" },
    { term: "Rum", sense: "Dark" },
  ]);
  expect(await fields({ each: ".flat" })).toMatchObject([{ title: "Flat number 1", price: "100" }, { price: "200" }]);
  expect(await fields({ select: { terms: "dt" } })).toEqual([{ terms: "Ale\nGin\nRum" }]);
  expect((await exported(site, { each: ".none" })).warnings).toEqual([
    expect.stringMatching(/match nothing on 1 page/),
  ]);
  await expect(exported(site, { each: "a@href" })).rejects.toThrow(/--each "a@href" names an attribute/);
  await expect(exported(site, { format: "dot" })).rejects.toThrow(/Use --format csv/);
  await expect(exported(site, { each: "dt", type: "job" })).rejects.toThrow(/--type is for records that are found/);
});

test("a sheet's rarest fields share a column, and none is lost", async () => {
  const row = (tag: string, text: string) =>
    `<tr>${Array.from({ length: 50 }, (_, n) => `<${tag}>${text}n${n}`).join("")}`;
  const table = (id: string) =>
    html(id, `<table class=${id}>${row("th", id)}${row("td", `${id}one`)}${row("td", `${id}two`)}</table>`);
  const { site } = await crawled(Object.fromEntries([..."abcde"].map((id) => [`/${id}`, table(id)])));
  const { text, warnings } = await exported(site);
  expect(text.split("\r\n")[0]!.split(",")).toHaveLength(203);
  expect(new Set(text.match(/[a-e](?:one|two)n\d+/g)).size).toBe(500);
  expect(warnings).toEqual([expect.stringContaining('"other" holds the 50 rarest fields')]);
});

test("a file that is named .jsonl gets JSON Lines", async () => {
  const { site } = await crawled({ "/flats": list([1, 2, 3], (n) => `<div>${n} rooms</div>`) }, { depth: 0 });
  const out = join(tempFolder(), "flats.jsonl");
  await site.export("records", { out });
  expect(JSON.parse(readFileSync(out, "utf8").split("\n")[0]).fields.title).toBe("Flat number 1");
});
