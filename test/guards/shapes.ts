import { anchors, randomFor, times, words } from "../support/pages.js";
import { moved, type Reply, served } from "../support/web.js";
import { freshUuid, lastNumber, noise } from "./theme.js";

/** A title and content to be put in a theme, or a response as it is. */
export type Made = [title: string, content: string] | Reply;

/** A site below /s/, as some real software makes it. */
export interface Shape {
  serve(path: string): Made;
  /** Paths that must be fetched. */
  wanted?: string[];
  /** The path that another one is an alias of. */
  realPath?(path: string): string;
  /** The most requests that it may cost. */
  allowance: number;
}

const numbersIn = (path: string): number[] => path.match(/\d+/g)?.map(Number) ?? [];
const nameFor = (key: string | number): string => words(`name ${key}`, 3).replaceAll(" ", "");
const named = (href: string, text: string): string => `<a href="${href}">${text}</a> `;

function spelled(key: string, first: number, letters: number, space: string): string {
  const random = randomFor(key);
  const word = (): string => String.fromCharCode(...times(space ? 5 : 2, () => first + Math.floor(letters * random())));
  return times(30, word).join(space);
}

function calendarWith(extra: (path: string) => string, allowance: number): Shape {
  const serve = (path: string): Made => {
    const month = lastNumber(path) || 0;
    return ["Events", `<p>No events.</p>${extra(path)}${anchors(`/s/?m=${month - 1}`, `/s/?m=${month + 1}`)}`];
  };
  return { serve, allowance };
}

function chainOf(content: (n: number) => string): Shape {
  const serve = (path: string): Made => {
    const n = lastNumber(path) || 0;
    return n > 80 ? undefined : ["Entry", content(n) + anchors(n < 80 ? [`/s/${n + 1}`] : [])];
  };
  return { serve, wanted: ["/s/80"], allowance: 90 };
}

const TEAMS = times(12, (n) => nameFor(`team ${n}`));
const below = (key: string, end: number): number => Math.floor(end * randomFor(key)());
const dayOf = (n: number): Date => new Date(Date.UTC(2024, 0, 1 + n));

/** A chain that is far longer than a trap's budget. */
function seriesOf(content: (n: number) => string): Shape {
  const serve = (path: string): Made => {
    const n = lastNumber(path) || 0;
    return n > 200 || !/^\/s\/\d*$/.test(path)
      ? undefined
      : ["Entry", content(n) + anchors(n < 200 ? [`/s/${n + 1}`] : [])];
  };
  return { serve, wanted: ["/s/200"], allowance: 210 };
}

const VERSIONS = ["1.0", "1.1", "2.0"];
const docPath = (version: string, n: number): string => `/s/${version}/${n === 0 ? "" : `${nameFor(n)}.html`}`;
const DOC_NUMBERS = new Map(times(100, (n) => [docPath("", n).slice(4), n]));

const folderAt = (n: number): string => (n === 0 ? "/s/" : `${folderAt((n - 1) >> 2)}${nameFor(n)}/`);
const FOLDERS = new Map(times(85, (n) => [folderAt(n), n]));

export const SHAPES: Record<string, Shape> = {
  "a calendar with request ids and timings": calendarWith(
    () => `<p>Request ${freshUuid()} at ${new Date().toISOString()} took ${noise().toFixed(4)} s</p>`,
    80,
  ),
  "a calendar with one of 20 quotes": calendarWith(
    (path) => `<p>${words(Math.floor(20 * randomFor(path)()), 15)}</p>`,
    200,
  ),
  "a calendar with a box of related links": calendarWith(
    (path) => times(5, (n) => named("/", words(path + n, 6))).join(""),
    60,
  ),
  "a calendar with a fresh sentence at each request": calendarWith(() => `<p>${words(freshUuid(), 14)}</p>`, 200),
  "a calendar with a rotating advertisement": calendarWith(() => `<img src="/ads/${freshUuid()}.png">`, 200),
  "a calendar with a cache-busting pixel": calendarWith((path) => `<img src="/px.gif?r=${randomFor(path)()}">`, 60),
  "a calendar in Chinese": calendarWith(
    (path) => `<h1>${lastNumber(path) || 0}年3月</h1><p>本月没有任何活动。</p>`,
    60,
  ),
  "a shop with prices, filters and sort orders": {
    allowance: 500,
    wanted: times(100, (n) => `/s/item/${n}`),
    serve(path) {
      if (path.startsWith("/s/item/")) return ["Item", `<p>${words(path, 20)}</p>`];
      const random = randomFor(path);
      const items = path === "/s/" ? times(100) : times(12, () => Math.floor(100 * random()));
      const rows = items.map((n) => `<li>${named(`/s/item/${n}`, nameFor(n))}<p>$${n + 3}.99</p></li>`);
      const filters = times(12, (n) => `f${n}=on&`).filter((filter) => !path.includes(filter));
      return ["Shop", rows.join("") + anchors(filters.map((filter) => (path === "/s/" ? "/s/?" : path) + filter))];
    },
  },
  "a wiki with histories and differences between any two revisions": {
    allowance: 400,
    wanted: times(30, (n) => `/s/?title=${n}`),
    serve(path) {
      const [n = 0, from = 0, to = 0] = numbersIn(path);
      const diff = (a: number, b: number): string => `?title=${n}&old=${a}&diff=${b}`;
      if (path.includes("diff"))
        return ["Difference", `<p>${words(`wiki ${n}`, 30)}</p>${anchors(diff(from + 1, to), diff(from, to + 1))}`];
      if (path.includes("history")) return ["History", anchors(times(10, (k) => diff(k, k + 1)))];
      const next = [n, 2 * n + 1, 2 * n + 2].filter((m) => m < 30).map((m) => `?title=${m}`);
      return [`Topic ${n}`, `<p>${words(`wiki ${n}`)}</p>${anchors(next, `?title=${n}&action=history`)}`];
    },
  },
  "a forum with a link to each post": {
    allowance: 200,
    wanted: times(30, (n) => `/s/topic?start=${n + 1}`),
    serve(path) {
      const page = path.includes("?p=") ? lastNumber(path) >> 2 : lastNumber(path) || 0;
      const posts = times(4, (k) => `<p>${words(4 * page + k, 30)}</p>${anchors(`/s/topic?p=${4 * page + k}`)}`);
      return ["Topic", posts.join("") + anchors(page < 30 ? [`/s/topic?start=${page + 1}`] : [])];
    },
  },
  "a session that a redirect sets and the text shows": {
    allowance: 520,
    wanted: times(60, (n) => `/s/${n}`),
    serve(path) {
      const [n = 0] = numbersIn(path);
      if (!path.includes("?")) return n < 60 ? moved(`/s/${n}?sid=${freshUuid()}`) : undefined;
      const next = [n, 2 * n + 1, 2 * n + 2].filter((m) => m < 60);
      const hrefs = next.flatMap((m) => [`/s/${m}`, `/s/${m}?sid=${freshUuid()}`]);
      return [`Page ${n}`, `<p>${words(n)}</p><p>Session ${path.split("=")[1]}</p>${anchors(hrefs)}`];
    },
  },
  "versions of a manual that differ on few pages": {
    allowance: 310,
    wanted: VERSIONS.map((version) => docPath(version, 99)),
    serve(path) {
      if (path === "/s/") return ["Versions", anchors(VERSIONS.map((version) => docPath(version, 0)))];
      const [, , version, name] = path.split("/");
      const n = DOC_NUMBERS.get(name!);
      if (n === undefined) return undefined;
      const text = words(n === 99 ? path : `doc ${n}`, 80);
      return [
        `${nameFor(n)} - Manual ${version}`,
        `<p>${text}</p>${anchors(n < 99 ? [docPath(version!, n + 1)] : [])}`,
      ];
    },
  },
  "folder listings with sort links and a link to themselves": {
    allowance: 450,
    realPath: (path) => path.replaceAll("current/", ""),
    wanted: times(64, (n) => `${folderAt(n + 21)}data.bin`),
    serve(path) {
      const real = path.split("?")[0]!.replaceAll("current/", "");
      if (real.endsWith("data.bin")) return served("application/octet-stream", `\0${words(real)}`);
      const n = FOLDERS.get(real);
      if (n === undefined) return undefined;
      const entries = n > 20 ? ["data.bin"] : times(4, (k) => `${nameFor(4 * n + k + 1)}/`);
      const rows = [...entries, ...(n === 1 ? ["current/"] : [])].map(
        (name) => `${named(name, name)} 2021-03-04 4.0K\n`,
      );
      const sorts = [..."NMSD"].map((column) => `?C=${column};O=${path.endsWith("A") ? "D" : "A"}`);
      return [`Index of ${path.split("?")[0]}`, `<pre>${anchors(sorts)}${rows.join("")}</pre>`];
    },
  },
  "one long category among many that run past their end, all from one script": {
    allowance: 1600,
    wanted: times(25, (n) => `/s/?item=39-${n}`),
    serve(path) {
      const [category, n = 0] = numbersIn(path);
      if (category === undefined) return ["Categories", anchors(times(40, (each) => `?c=${each}&page=0`))];
      if (path.includes("item")) return ["Item", `<p>${words(path, 20)}</p>`];
      const items = n < (category === 39 ? 25 : 1) ? [`?item=${category}-${n}`] : [];
      return ["List", anchors(items, `?c=${category}&page=${n + 1}`)];
    },
  },
  "a blog whose listing shows its posts in full": {
    allowance: 230,
    wanted: times(120, (n) => `/s/post/${n}`),
    serve(path) {
      const n = lastNumber(path) || 0;
      if (path.includes("post")) return [`Post ${n}`, `<p>${words(n, 40)}</p>`];
      const posts = times(n < 40 ? 3 : 0, (k) => `<p>${words(3 * n + k, 40)}</p>${anchors(`/s/post/${3 * n + k}`)}`);
      return ["Blog", posts.join("") + anchors(`/s/page/${n + 1}`)];
    },
  },
  "one rate for each day": seriesOf((n) => `<h1>${dayOf(n).toDateString()}</h1><p>1.${1000 + below(`${n}`, 900)}</p>`),
  "rounds of a league": seriesOf((n) => {
    const match = (k: number): string =>
      `<tr><td>${TEAMS[(n + k) % 12]}<td>${below(`${n} ${k}`, 5)} : ${below(`${k} ${n}`, 4)}<td>${TEAMS[(5 * n + 7 * k + 1) % 12]}`;
    return `<h1>Round ${n}</h1><table>${times(3, match).join("")}</table>`;
  }),
  "lists of headlines on other sites": seriesOf((n) =>
    times(4, (k) => `<li>${named(`http://news.test/${n}-${k}`, words(`${n} ${k}`, 6))}</li>`).join(""),
  ),
  "a gallery that a script fills": seriesOf(
    (n) => `<div data-picture="/full/${nameFor(n)}.jpg"></div><p>Photo ${n}</p>`,
  ),
  "a calendar whose days are spelled out": calendarWith(
    (path) => `<h1>${dayOf(31 * (lastNumber(path) || 0)).toLocaleDateString("en", { dateStyle: "full" })}</h1>`,
    60,
  ),
  "a calendar with a fresh number at each request": calendarWith(
    () => `<p>${Math.floor(1e5 * noise())} readers now</p>`,
    200,
  ),
  "a calendar with a PDF for each day": {
    allowance: 100,
    serve(path) {
      const day = lastNumber(path) || 0;
      if (path.endsWith(".pdf")) return served("application/pdf", `%PDF-1.4\n% ${path}\n%%EOF`);
      return ["Calendar", `<p>Nothing is on.</p>${anchors(`/s/${day + 1}`, `/s/${day}.pdf`)}`];
    },
  },
  "records whose links carry the state of the list that they were chosen from": {
    allowance: 500,
    realPath: (path) => path.split("?")[0]!,
    wanted: times(90, (n) => `/s/record/${n}/`),
    serve(path) {
      const [first = 0, order = 0] = numbersIn(path);
      if (path.includes("record")) return ["Record", `<form><input value="${nameFor(first)}"></form>`];
      const state = `?page=${first}&order=${order}`;
      const row = (n: number): string =>
        `<tr><td>${named(`/s/record/${n}/?from=${encodeURIComponent(state)}`, nameFor(n))}<td>${n}.50`;
      const views = times(8, (each) => `/s/?page=${first}&order=${each}`);
      const next = first < 2 ? [`/s/?page=${first + 1}&order=0`] : [];
      return ["Records", `<table>${times(30, (n) => row(30 * first + n)).join("")}</table>${anchors(views, next)}`];
    },
  },
  "filters that name themselves and count their results": {
    allowance: 400,
    serve(path) {
      const chosen = times(14).filter((n) => path.includes(`f${n}=`));
      const others = times(14).filter((n) => !chosen.includes(n));
      const heading = `<p>${chosen.map((n) => `<b>${nameFor(n).slice(0, 3)}1</b>`).join(", ")} (${below(path, 900)})</p>`;
      return ["Shop", heading + anchors(others.map((n) => `${path}${path === "/s/" ? "?all&" : "&"}f${n}=on`))];
    },
  },
  "a chain of pages in Chinese": chainOf((n) => `<p>${spelled(`${n}`, 0x4e00, 2000, "")}。</p>`),
  "a chain of pages in Russian": chainOf((n) => `<p>${spelled(`${n}`, 0x430, 32, " ")}.</p>`),
  "a chain of pages of five words": chainOf((n) => `<p>${words(n, 5)}</p>`),
  "a chain of short pages below a huge menu": chainOf(
    (n) => `${times(600, (k) => named("/", words(`menu ${k}`, 3))).join("")}<p>${words(n, 12)}</p>`,
  ),
  "a gallery with a rotating advertisement": chainOf(
    (n) => `<img src="/img/${n}.jpg"><img src="/ads/${freshUuid()}.png">`,
  ),
  "a gallery whose pictures have long ids in the query": chainOf((n) => `<img src="/image?id=${10_000_000 + n}">`),
  "short posts with a fresh sentence at each request": chainOf(
    (n) => `<p>${words(n, 20)}</p><p>${words(freshUuid(), 14)}</p>`,
  ),
};
