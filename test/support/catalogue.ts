import { anchors, html, story, times, words } from "./pages.js";
import { serve, type Web } from "./web.js";

export interface Catalogue {
  size: number;
  controls: string;
  /** The records of a query, in order, before they are cut to a page. */
  find(query: URLSearchParams, all: number[]): number[];
  pageSize?: (query: URLSearchParams) => number;
  paging?: "next" | "numbers" | "unnamed";
  textOnly?: boolean;
  robots?: string;
}

export const select = (name: string, values: number | (string | number)[], any = true): string =>
  `<select name="${name}">${any ? '<option value="">any' : ""}${(typeof values === "number" ? times(values) : values).map((value) => `<option>${value}`).join("")}</select>`;

export const fits = (query: URLSearchParams, name: string, value: number): boolean =>
  !query.get(name) || Number(query.get(name)) === value;

export const textOfRecord = (record: number): string => words(`record ${record}`, 40);

/** A site with one form on every page, an unmarked menu, and results that repeat the query and tell the time taken. */
export function catalogue({ size, controls, find, pageSize, paging, textOnly, robots }: Catalogue): Promise<Web> {
  let requests = 0;
  const theme = (body: string): string =>
    html(
      "Catalogue",
      `<div>${anchors("/", "/about")}</div><form action="/find"><input type="hidden" name="t" value="${requests}">${controls}</form>${body}`,
    );
  return serve((path) => {
    requests++;
    if (path === "/robots.txt" && robots) return { body: robots, headers: { "content-type": "text/plain" } };
    if (path === "/") return theme(`<p>${textOfRecord(0)}</p>`);
    if (path === "/about") return story("about");
    if (/^\/r\/\d+$/.test(path)) return theme(`<p>${textOfRecord(Number(path.slice(3)))}</p>`);
    if (!path.startsWith("/find?")) return undefined;
    const query = new URLSearchParams(path.slice(6));
    const [found, perPage, page] = [find(query, times(size)), pageSize?.(query) ?? 10, Number(query.get("page") ?? 1)];
    const link = (name: string, value: string | number, text = value): string =>
      `<a href="/find?${new URLSearchParams({ ...Object.fromEntries(query), [name]: String(value) })}">${text}</a> `;
    const pages = times(Math.ceil(found.length / perPage), (index) => index + 1);
    const near = pages.filter((other) => other !== page && Math.abs(other - page) < 3);
    const pager = {
      none: "",
      next: page < pages.length ? link("page", page + 1, "Next ›") : "",
      unnamed: page < pages.length ? link("page", page + 1, "Other cars") : "",
      numbers: near.map((other) => link("page", other)).join(""),
    }[paging ?? "none"];
    const rows = found
      .slice((page - 1) * perPage, page * perPage)
      .map((n) => (textOnly ? `<li>${textOfRecord(n)}` : `<li><a href="/r/${n}">Record ${n}</a> ${words(n, 5)}`));
    const status = `<h1>Search: ${query.get("q") ?? ""}</h1><p>${found.length} results in 0.${requests} seconds</p>`;
    return theme(`${status}${link("sortby", "date")}<ul>${rows.join("")}</ul><p>${pager}</p>`);
  });
}
