import type { VNode } from "preact";
import type { Page } from "../../server/api/schemas.js";
import { useList } from "../loading.js";
import { Empty } from "../parts/feedback.js";
import { Heading } from "../parts/layout.js";
import { Listing } from "../parts/lists.js";
import { PageTable } from "../parts/pages.js";
import { Advice } from "../parts/reasons.js";
import { here, navigate, parameter } from "../router.js";
import { useStatus } from "../status.js";
import { count, counted, depthName, REASONS, type Reason, STATES, shortUrl, TYPES } from "../wording.js";

const FIELDS = ["text", "state", "reason", "type", "errors"];

/** The filters that other views set, with their words. Each has a button that takes it away. */
const NARROWINGS: [names: string[], words: (...values: (string | undefined)[]) => string][] = [
  [["host"], (host) => shortUrl(host!)],
  [["folder", "direct"], (folder = "", direct) => `${direct ? "Directly in" : "In"} ${shortUrl(folder)}/`],
  [["status"], (status) => `HTTP ${status}`],
  [["minDepth", "maxDepth"], (least = "0", most) => depthName(+least, most === undefined ? most : +most)],
  [["unchecked"], () => "Not checked by the latest recrawl"],
];

const FILTERS = [...FIELDS, ...NARROWINGS.flatMap(([names]) => names)];

function Narrowings(): VNode[] {
  return NARROWINGS.filter(([names]) => names.some(parameter)).map(([names, words]) => {
    const text = words(...names.map(parameter));
    const without = here(Object.fromEntries(names.map((name) => [name, undefined])));
    return (
      <a key={names[0]} class="button narrowing" href={without} aria-label={`Take away the filter ${text}`}>
        <bdi>{text}</bdi> ×
      </a>
    );
  });
}

function Filter({ name, label, of }: { name: string; label: string; of: [value: string, text: string][] }): VNode {
  return (
    <select
      aria-label={label}
      value={parameter(name) ?? ""}
      onChange={(event) => event.currentTarget.form!.requestSubmit()}
      name={name}
    >
      {of.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

function Filters(): VNode {
  const status = useStatus();
  const submit = (event: Event): void => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>;
    navigate(here({ errors: undefined, ...fields, text: fields.text!.trim() }));
  };
  // The counts are the whole crawl's, so they would not fit a list that another filter narrows.
  const isWhole = !FILTERS.some((name) => name !== "state" && parameter(name)) && parameter("order") !== "recent";
  const states = Object.entries(STATES).map(([state, text]): [string, string] => [
    state,
    isWhole ? `${text} (${count(status[state as Page["state"]])})` : text,
  ]);
  const reasons = Object.entries(REASONS).filter(
    ([name]) => status.reasons[name as Reason] || name === parameter("reason"),
  );
  return (
    <form class="filters" onSubmit={submit}>
      <input
        key={parameter("text")}
        name="text"
        type="search"
        defaultValue={parameter("text")}
        aria-label="Part of an address or a title"
        placeholder="Part of an address or title"
      />
      <Filter
        name="state"
        label="State"
        of={[["", "Any state"], ...states, ["followed", "Fetched, queued or failed"]]}
      />
      <Filter name="reason" label="Reason" of={[["", "Any reason"], ...reasons]} />
      <Filter name="type" label="Type" of={Object.entries({ "": "Any type", ...TYPES, other: "Other" })} />
      <Filter name="order" label="Order" of={Object.entries({ "": "As found", recent: "Latest visits" })} />
      <label class="check">
        <input
          type="checkbox"
          name="errors"
          value="true"
          checked={parameter("errors") === "true"}
          onChange={(event) => event.currentTarget.form!.requestSubmit()}
        />
        Only errors
      </label>
      <Narrowings />
    </form>
  );
}

export function Pages(): VNode {
  const { fetched, queued, failed, skipped, retired } = useStatus();
  const query = Object.fromEntries([...FILTERS, "order", "after"].map((name) => [name, parameter(name)]));
  const list = useList<Page>("/api/pages", query);
  const known = counted(fetched + queued + failed + skipped + retired, "URL");
  const empty = (
    <Empty icon="list" title="No URL fits these filters">
      <a class="button" href="/pages">
        Show all
      </a>
    </Empty>
  );
  return (
    <>
      <Heading title="Pages" about={`The crawl knows of ${known}. Open one to see what became of it, and why.`} />
      <Filters />
      <Advice reason={parameter("reason")} />
      <Listing list={list} empty={empty}>
        {(pages) => <PageTable pages={pages} />}
      </Listing>
    </>
  );
}
