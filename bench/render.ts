// `--render auto` against `always`, and memory while rendering. Needs a build, Chromium and Linux.
// npx tsx bench/render.ts [--pages 1000] [--rendered 1000]
import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { open } from "../src/index.js";
import { tempFolder } from "./support/cleanup.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { measure, median } from "./support/measure.js";
import { outputOf } from "./support/programs.js";
import { figure, hardware, markdownTable } from "./support/report.js";

const SECTIONS = ["app", "news", "docs", "blog", "help", "shop", "team", "press", "legal", "jobs"];
const MAX_TIME = 0.25;
/** Of the last quarter's median against the second's. The first is the browser's warm-up. */
const MAX_GROWTH = 1.2;
const APP = `fetch("/api" + location.pathname).then((reply) => reply.text()).then((html) => { root.innerHTML = html; });`;

const { values } = parseArgs({
  options: { pages: { type: "string", default: "1000" }, rendered: { type: "string", default: "1000" } },
});
const [pages, rendered] = [Number(values.pages), Number(values.rendered)];
if (!(pages >= 20 && rendered >= 20)) throw new Error("--pages and --rendered take a number from 20 up.");

function content(section: string, number: number, size: number): string {
  const word = (nth: number): string =>
    section + [...`${1000 * number + nth}`].map((digit) => "bcdfghjklm"[Number(digit)]).join("");
  const children = [1, 2, 3, 4].map((nth) => 4 * number + nth).filter((child) => child < size);
  const links = children.map((child) => `<li><a href="/${section}/${child}">${section} ${child}</a>`);
  const text = Array.from({ length: 200 }, (_, nth) => word(nth)).join(" ");
  return `<h1>${section} ${number}</h1><p>${text}</p><ul>${links.join("")}</ul>`;
}

/** Every page has the same menu and a script. Only the section `app` needs its script. */
async function serveSite(size: number, onData = (): void => {}): Promise<string> {
  const menu = SECTIONS.map((section) => `<a href="/${section}/0">${section}</a>`).join(" ");
  const page = (main: string, script: string): string =>
    `<!doctype html><title>Site</title><nav>${menu}</nav><main>${main}</main><script src="${script}"></script>`;
  const server = createServer(({ url = "" }, response) => {
    const [, isData, section, number] = /^(\/api)?\/(\w+)\/(\d+)$/.exec(url) ?? [];
    const send = (type: string, body: string): unknown => response.writeHead(200, { "content-type": type }).end(body);
    if (url.endsWith(".js")) return send("text/javascript", url === "/app.js" ? APP : "window.seen = true;");
    if (!section) return response.writeHead(404).end();
    const own = content(section, Number(number), size);
    if (isData) onData();
    const html = section === "app" ? page('<div id="root"></div>', "/app.js") : page(own, "/theme.js");
    return send("text/html", isData ? own : html);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const version = draglineVersion();
const { path: cwd } = tempFolder("render");

async function crawlWith(mode: string, origin: string): Promise<{ seconds: number; texts: Set<string>; runs: number }> {
  const command = draglineCommand("crawl", `${origin}/news/0`, "--scope", "host", "--render", mode, "--dir", mode);
  const { wallSeconds } = await measure(command, { cwd, timeoutSeconds: 3600 });
  const site = await open(join(cwd, mode));
  const texts = new Set<string>();
  let runs = 0;
  for await (const { url, text } of site.documents()) texts.add(`${url} ${text}`);
  for await (const page of site.pages()) if (page.rendered) runs++;
  await site.close();
  return { seconds: wallSeconds, texts, runs };
}

/** The proportional set size of all that this process has started, which counts shared memory once. */
async function memoryOfDescendants(pid: number): Promise<number> {
  const read = (path: string): Promise<string> => readFile(`/proc/${path}`, "utf8").catch(() => "");
  let bytes = 0;
  for (const task of await readdir(`/proc/${pid}/task`).catch(() => [])) {
    for (const child of (await read(`${pid}/task/${task}/children`)).split(" ").filter(Boolean)) {
      bytes += 1024 * Number(/^Pss:\s+(\d+)/m.exec(await read(`${child}/smaps_rollup`))?.[1] ?? 0);
      bytes += await memoryOfDescendants(Number(child));
    }
  }
  return bytes;
}

/** The samples taken during each quarter of the pages. */
async function memoryByQuarter(): Promise<number[][]> {
  let [done, isOver] = [0, false];
  const origin = await serveSite(rendered, () => done++);
  const command = draglineCommand("crawl", `${origin}/app/0`, "--dir", "memory");
  const crawl = outputOf(command, { cwd, timeoutSeconds: 3600 }).finally(() => {
    isOver = true;
  });
  const quarters: number[][] = [[], [], [], []];
  const sample = async (): Promise<void> => {
    for (; !isOver; await sleep(250))
      if (done > 0) quarters[Math.floor((4 * done) / rendered)]?.push(await memoryOfDescendants(process.pid));
  };
  await Promise.all([crawl, sample()]);
  if (done < rendered) throw new Error(`Only ${done} of ${rendered} pages were rendered.`);
  return quarters;
}

const origin = await serveSite(Math.ceil(pages / SECTIONS.length));
const [auto, always] = [await crawlWith("auto", origin), await crawlWith("always", origin)];
const missing = [...always.texts].filter((text) => !auto.texts.has(text)).length;
const ratio = auto.seconds / always.seconds;
const quarters = await memoryByQuarter();
const growth = median(quarters[3]!) / median(quarters[1]!);

const modes = Object.entries({ auto, always }).map(([mode, { seconds, texts, runs }]) => ({
  "--render": mode,
  Documents: figure(texts.size),
  Rendered: figure(runs),
  Seconds: figure(seconds, 1),
}));
const memory = quarters.map((samples, quarter) => ({
  "Pages up to": figure(((quarter + 1) * rendered) / 4),
  "Median, MB": figure(median(samples) / 1e6),
  "Peak, MB": figure(Math.max(...samples) / 1e6),
}));
console.log(`${version}, Node.js ${process.version}, ${hardware()}\n\n${markdownTable(modes)}\n`);
console.log(
  `auto lacks ${missing} of the texts that always has, in ${figure(ratio, 2)} of its time (at most ${MAX_TIME}).`,
);
console.log(`\nNode and the browser together:\n\n${markdownTable(memory)}\n`);
console.log(`The last quarter takes ${figure(growth, 2)} of the memory of the second (at most ${MAX_GROWTH}).`);
if (missing > 0 || always.texts.size < pages || ratio > MAX_TIME || !(growth <= MAX_GROWTH)) process.exitCode = 1;
