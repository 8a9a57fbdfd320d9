// The server's table of options, and its messages in the words of the form.
import { useEffect, useState } from "preact/hooks";
import type { OptionInfo, OptionList } from "../server/api/catalog-schemas.js";
import { get } from "./api.js";
import { FILTER_LABELS } from "./parts/export-filters.js";

/** How the server names a field, perhaps with the value that turns it off. */
const FIELD = /`(\w+)(?:: (false|null))?`/g;
const OWN_LABELS = { ...FILTER_LABELS, seeds: "Addresses", name: "Name", every: "Interval" };

let table: OptionInfo[] | undefined;

/** It is the same for as long as the server runs. */
export function useOptions(): OptionInfo[] | undefined {
  const [, setTable] = useState(table);
  useEffect(() => {
    if (table) return;
    const keep = ({ items }: OptionList): void => {
      table = items;
      setTable(items);
    };
    get<OptionList>("/api/options").then(keep, () => {});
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
