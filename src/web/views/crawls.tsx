import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CatalogItem } from "../../server/api/catalog-schemas.js";
import { send, withQuery } from "../api.js";
import { isVacant, useCatalog } from "../catalog.js";
import { Dialog } from "../parts/controls.js";
import { Badge, Empty, Spinner } from "../parts/feedback.js";
import { Field } from "../parts/fields.js";
import { Icon } from "../parts/icons.js";
import { Heading } from "../parts/layout.js";
import { Phase } from "../parts/shell.js";
import { count, counted, moment, shortUrl, size } from "../wording.js";
import { scheduleInWords } from "./form/schedule.js";

interface Question {
  crawl: CatalogItem;
  onClose(): void;
}

function Rename({ crawl: { id, name }, onClose }: Question): VNode {
  const { renew } = useCatalog();
  const rename = (_: string, fields: FormData): Promise<void> =>
    send("PATCH", `/api/catalog/${id}`, { name: String(fields.get("name")).trim() || null }).then(renew);
  return (
    <Dialog title="Rename the crawl" choices={{ rename: "Save name" }} onSubmit={rename} onClose={onClose}>
      <Field label="Name" hint="Without one, it goes by its first address">
        {(ties) => (
          <input
            {...ties}
            name="name"
            type="text"
            maxLength={200}
            defaultValue={name}
            onFocus={(event) => event.currentTarget.select()}
          />
        )}
      </Field>
    </Dialog>
  );
}

function Delete({ crawl: { id, name, status, where }, onClose }: Question): VNode {
  const { renew } = useCatalog();
  const remove = (): Promise<void> => send("DELETE", `/api/catalog/${id}`).then(renew);
  return (
    <Dialog
      title={`Delete “${name}”?`}
      choices={{ delete: "Delete crawl" }}
      isGrave
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        {status?.running && "Its run is stopped. "}
        {status ? `Its ${counted(status.fetched, "fetched URL")} (${size(status.bytes)})` : "Its pages"}, its history
        and its settings are removed from <code>{where}</code>. That cannot be undone.
      </p>
    </Dialog>
  );
}

function Entry({ crawl, ask }: { crawl: CatalogItem; ask(question: typeof Rename): void }): VNode {
  const { id, name, seeds, seedCount, status, schedule, error, canDelete } = crawl;
  const { endedAt, startedAt } = status?.lastRun ?? {};
  const facts = [
    status && `${counted(status.fetched, "URL")} fetched, ${size(status.bytes)}`,
    status?.queued && `${count(status.queued)} queued`,
    status?.failed && `${count(status.failed)} failed`,
    startedAt && (endedAt ? `ended ${moment(endedAt)}` : `began ${moment(startedAt)}`),
  ];
  const addresses =
    seeds.map(shortUrl).join(", ") + (seedCount > seeds.length ? ` and ${count(seedCount - seeds.length)} more` : "");
  return (
    <li class="card padded" aria-label={name}>
      <a class="page-link" href={withQuery("/", { crawl: id })}>
        <bdi>{name}</bdi>
        <span>{addresses || "No address"}</span>
      </a>
      <div class="actions">
        <button type="button" aria-label={`Rename ${name}`} onClick={() => ask(Rename)}>
          <Icon name="pencil" />
          <span class="label">Rename</span>
        </button>
        <button
          type="button"
          aria-label={`Delete ${name}`}
          disabled={!canDelete}
          title={canDelete ? undefined : "A cluster's crawl is not deleted from here"}
          onClick={() => ask(Delete)}
        >
          <Icon name="bin" />
          <span class="label">Delete</span>
        </button>
      </div>
      <p class="about small">
        {status ? <Phase of={status} /> : <Badge tone="bad">Cannot be read</Badge>}
        <span class={error ? undefined : "one-line"}>{error ?? facts.filter(Boolean).join(" · ")}</span>
        {schedule && <span class={schedule.error ? "schedule alarming" : "schedule"}>{scheduleInWords(schedule)}</span>}
      </p>
    </li>
  );
}

export function Crawls(): VNode {
  const crawls = useCatalog().crawls?.filter((crawl) => !isVacant(crawl));
  const [open, setOpen] = useState<{ Question: typeof Rename; crawl: CatalogItem }>();
  return (
    <>
      <Heading title="All crawls" about="Each has its own addresses, settings and results.">
        <a class="button primary" href="/new">
          <Icon name="plus" />
          Start a new crawl
        </a>
      </Heading>
      {!crawls && <Spinner />}
      {crawls?.length === 0 && <Empty icon="layers" title="There is no crawl yet" />}
      <ul class="crawls">
        {crawls?.map((crawl) => (
          <Entry key={crawl.id} crawl={crawl} ask={(Question) => setOpen({ Question, crawl })} />
        ))}
      </ul>
      {open && <open.Question crawl={open.crawl} onClose={() => setOpen(undefined)} />}
    </>
  );
}
