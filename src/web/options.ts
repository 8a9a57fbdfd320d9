// The server's table of options, and its messages in the words of the form.
import { useEffect, useState } from "preact/hooks";
import type { OptionInfo, OptionList } from "../server/api/catalog-schemas.js";
import { get } from "./api.js";
import { FILTER_LABELS } from "./parts/export-filters.js";
import { pause } from "./status.js";

/** How the server names a field, perhaps with the value that turns it off. */
const FIELD = /`(\w+)(?:: (false|null))?`/g;
const OWN_LABELS = { ...FILTER_LABELS, seeds: "Addresses", name: "Name", every: "Interval" };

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
  const reworded = (written: string, name: string, off?: string): string =>
    labels.has(name) ? `“${labels.get(name)}”${off ? (off === "null" ? " left empty" : " turned off") : ""}` : written;
  return (message) => message.replace(FIELD, reworded);
}
