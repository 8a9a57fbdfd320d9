import type { VNode } from "preact";
import type { Page } from "../../server/api/schemas.js";
import { useList } from "../loading.js";
import { Empty } from "../parts/feedback.js";
import { Heading } from "../parts/layout.js";
import { Listing } from "../parts/lists.js";
import { PageTable } from "../parts/pages.js";
import { here, navigate, parameter } from "../router.js";
import { useStatus } from "../status.js";
import { count, counted, REASONS, type Reason, STATES, TYPES } from "../wording.js";

const PARAMETERS = ["text", "host", "state", "reason", "type", "errors", "order", "after"];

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
  const host = parameter("host");
  const submit = (event: Event): void => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>;
    navigate(here({ errors: undefined, ...fields }));
  };
  const states = Object.entries(STATES).map(([state, text]): [string, string] => [
    state,
    `${text} (${count(status[state as Page["state"]])})`,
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
      <Filter name="state" label="State" of={[["", "Any state"], ...states]} />
      <Filter name="reason" label="Reason" of={[["", "Any reason"], ...reasons]} />
      <Filter name="type" label="Type" of={Object.entries({ "": "Any type", ...TYPES })} />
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
      {host && (
        <a class="button" href={here({ host: undefined })} aria-label={`Not only ${host}`}>
          {host} ×
        </a>
      )}
    </form>
  );
}

export function Pages(): VNode {
  const { fetched, queued, failed, skipped, retired } = useStatus();
  const list = useList<Page>("/api/pages", Object.fromEntries(PARAMETERS.map((name) => [name, parameter(name)])));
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
      <Listing list={list} empty={empty}>
        {(pages) => <PageTable pages={pages} />}
      </Listing>
    </>
  );
}
