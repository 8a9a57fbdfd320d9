// The server's table of options, and its messages in the words of the form.
import { useEffect, useState } from "preact/hooks";
import type { OptionInfo, OptionList } from "../server/api/catalog-schemas.js";
import { get } from "./api.js";
import { FILTER_LABELS } from "./parts/export-filters.js";
import { pause } from "./status.js";

/** How the server names a field, perhaps with the value that turns it off. A URL's reason may end in the field's value. */
const FIELD = /`(\w+)(?:: (false|null))?`(?:(?<=false`) is set)?(?: (?!pattern$)(\S*[^\s.])$)?/g;
const OWN_LABELS = { ...FILTER_LABELS, seeds: "Addresses", name: "Name", every: "Interval" };

/** A choice that is missing here is shown as the table spells it. */
export const CHOICES: Record<string, Record<string, string>> = {
  scope: {
    prefix: "This folder and below",
    host: "The whole site",
    domain: "The site and its subdomains",
    any: "Wherever links lead",
  },
  render: { auto: "For pages that need it", always: "For every page", never: "Never" },
  order: {
    ...{
      auto: "Whichever suits the crawl",
      bfs: "Breadth first",
      dfs: "Depth first",
      "best-first": "Nearest the topic first",
    },
    ...{
      fish: "Fish search, for a topic",
      shark: "Shark search, for a topic",
      opic: "Most linked first (OPIC)",
      pagerank: "Most linked first (PageRank)",
    },
  },
};

const RETRY_MS = 1500;

let table: OptionInfo[] | undefined;
let loading: Promise<void> | undefined;

/** It is the same for as long as the server runs, so it is loaded once. */
export function useOptions(): OptionInfo[] | undefined {
  const [, setTable] = useState(table);
  useEffect(() => {
    let isWanted = true;
    const load = async (): Promise<void> => {
      table = (await get<OptionList>("/api/options").catch(() => pause(RETRY_MS)))?.items;
      loading = undefined;
    };
    const wait = async (): Promise<void> => {
      while (!table && isWanted) {
        loading ??= load();
        await loading;
      }
      setTable(table);
    };
    void wait();
    return () => {
      isWanted = false;
    };
  }, []);
  return table;
}

/** The fields that a message names, in its order. */
export function fieldsIn(message: string): string[] {
  return [...message.matchAll(FIELD)].map(([, name]) => name!);
}

export function useFormWords(): (message: string) => string {
  const labels = new Map([
    ...Object.entries(OWN_LABELS),
    ...(useOptions() ?? []).map(({ name, label }) => [name, label] as const),
  ]);
  const reworded = (written: string, name: string, off?: string, value?: string): string => {
    if (!labels.has(name)) return written;
    const turned = written.endsWith(" is set") ? " is off" : " turned off";
    const state = off ? (off === "null" ? " left empty" : turned) : "";
    return `“${labels.get(name)}”${state}${value ? ` (${CHOICES[name]?.[value] ?? value})` : ""}`;
  };
  return (message) => message.replace(FIELD, reworded);
}
