// What the list of crawls keeps about one: its name and its schedule.
import type { VNode } from "preact";
import type { CatalogChange, CatalogItem, Schedule } from "../../../server/api/catalog-schemas.js";
import { Field, Select, VERBATIM } from "../../parts/fields.js";
import { counted, moment } from "../../wording.js";
import { type Draft, FieldError } from "./draft.js";

const UNITS = [
  [604_800, "week", "w"],
  [86_400, "day", "d"],
  [3600, "hour", "h"],
  [60, "minute", "m"],
  [1, "second", "s"],
] as const;
const OFFERED = {
  "": "Never",
  "1h": "Every hour",
  "6h": "Every 6 hours",
  "1d": "Every day",
  "1w": "Every week",
  other: "At another interval",
};
const PAGES = { false: "Every page", true: "Only those that are due" };

/** In the largest unit that it is a whole number of. */
function inUnits(seconds: number): [number: number, word: string, letter: string] {
  const [length, word, letter] = UNITS.find(([each]) => seconds % each === 0) ?? UNITS[4];
  return [seconds / length, word, letter];
}

export function scheduleInWords({ every, nextAt, lastAt, error }: Schedule): string {
  const [number, unit] = inUnits(every);
  const last = error ? `The last one could not start: ${error}` : `Last: ${lastAt ? moment(lastAt) : "none yet"}.`;
  return `Refreshes every ${number === 1 ? unit : counted(number, unit)}. Next: ${moment(nextAt)}. ${last}`;
}

export function entryValues(crawl?: CatalogItem): Record<string, string> {
  const { every, due = false } = crawl?.schedule ?? {};
  const [number, , letter] = inUnits(every ?? 0);
  const interval = every ? number + letter : "";
  const isOffered = interval in OFFERED;
  return {
    name: crawl?.name ?? "",
    refresh: isOffered ? interval : "other",
    every: isOffered ? "" : interval,
    due: `${due}`,
  };
}

/** Only what differs from `before`, so that a crawl without a name of its own goes on following its address. */
export function entryChange({ values }: Draft, before: Record<string, string>): CatalogChange {
  const differs = (name: string): boolean => values[name] !== before[name];
  const every = values.refresh === "other" ? values.every!.trim() : values.refresh;
  if (values.refresh === "other" && !every) throw new FieldError("every", "Give an interval, such as 30m, 12h or 3d.");
  const schedule = every ? { every, due: values.due === "true" } : null;
  return {
    ...(differs("name") && { name: values.name!.trim() || null }),
    ...(["refresh", "every", "due"].some(differs) && { schedule }),
  };
}

export function EntryFields({ draft, schedule }: { draft: Draft; schedule?: Schedule }): VNode {
  const { values, bind, errorOf } = draft;
  return (
    <>
      <div class="fields">
        <Field label="Name" error={errorOf("name")}>
          {(ties) => (
            <input
              {...ties}
              {...bind("name")}
              type="text"
              maxLength={200}
              autocomplete="off"
              placeholder="Its first address"
            />
          )}
        </Field>
        <Field label="Refresh by itself" hint="While the server runs">
          {(ties) => <Select {...ties} {...bind("refresh")} of={OFFERED} />}
        </Field>
        <Field label="Pages to refresh" hint="A page is due by how often it changes">
          {(ties) => <Select {...ties} {...bind("due")} of={PAGES} disabled={!values.refresh} />}
        </Field>
        {values.refresh === "other" && (
          <Field label="Interval" hint="Such as 30m, 12h or 3d" error={errorOf("every")}>
            {(ties) => <input {...ties} {...VERBATIM} {...bind("every")} type="text" />}
          </Field>
        )}
      </div>
      {schedule && <p class={schedule.error ? "alarming small" : "muted small"}>{scheduleInWords(schedule)}</p>}
    </>
  );
}
