import type { VNode } from "preact";
import type { Page, Slice, Status, Survey } from "../../../server/api/schemas.js";
import { type Query, withQuery } from "../../api.js";
import { useJson, useReport } from "../../loading.js";
import { Spinner, When } from "../../parts/feedback.js";
import { Card } from "../../parts/layout.js";
import { Bars, BranchTable, type Column, Table } from "../../parts/lists.js";
import { PageTable } from "../../parts/pages.js";
import { useStatus } from "../../status.js";
import { count, moment, REASONS, type Reason } from "../../wording.js";

const ROWS = 5;

function None({ children }: { children: string }): VNode {
  return <p class="none">{children}</p>;
}

/** One request, however far the list would have to be searched. */
function Glimpse({ title, query, none }: { title: string; query: Query; none: string }): VNode {
  const loaded = useJson<Slice<Page>>("/api/pages", { ...query, limit: ROWS });
  return (
    <Card title={title} aside={<a href={withQuery("/pages", query)}>See all</a>}>
      <When loaded={loaded}>
        {({ items, next }) =>
          items.length > 0 ? <PageTable pages={items} isBrief /> : <None>{next ? "None lately." : none}</None>
        }
      </When>
    </Card>
  );
}

function LeftOut(): VNode {
  const bars = Object.entries(useStatus().reasons)
    .sort(([, a], [, b]) => b - a)
    .map(([reason, value]) => ({ label: REASONS[reason as Reason], value, href: withQuery("/pages", { reason }) }));
  return (
    <Card title="Left out">{bars.length > 0 ? <Bars bars={bars} /> : <None>No URL has been left out.</None>}</Card>
  );
}

function Traps({ traps }: Pick<Survey, "traps">): VNode {
  if (traps.length === 0) return <None>None found. Endless calendars and filter pages end by themselves.</None>;
  const link = ({ host, pattern }: Survey["traps"][number]): VNode => (
    <a class="page-link" href={withQuery("/pages", { host, reason: "trap" })}>
      <bdi>{pattern}</bdi>
      <span>{host}</span>
    </a>
  );
  const columns: Column<Survey["traps"][number]>[] = [
    ["No longer followed", link],
    ["Pages with nothing new", ({ barren }) => count(barren), "number"],
  ];
  return <Table rows={traps.slice(0, ROWS)} columns={columns} keyOf={({ host, pattern }) => host + pattern} />;
}

function Workers({ workers }: Required<Pick<Status, "workers">>): VNode {
  if (workers.length === 0) return <None>None is there just now. Start one on any machine with dragline worker.</None>;
  const columns: Column<(typeof workers)[number]>[] = [
    ["Machine and process", ({ name }) => name],
    ["Shards", ({ shards }) => shards.length, "number"],
    ["Visits", ({ visits }) => count(visits), "number"],
    ["Joined", ({ joinedAt }) => moment(joinedAt), "number wide muted"],
  ];
  return <Table rows={workers} columns={columns} keyOf={({ id }) => id} />;
}

export function Panels(): VNode {
  const { workers } = useStatus();
  const survey = useReport<Survey>("/api/survey");
  const surveyed = (show: (result: Survey) => VNode): VNode => (
    <When loaded={survey}>{({ result }) => (result ? show(result) : <Spinner>Counting…</Spinner>)}</When>
  );
  return (
    <>
      {workers && (
        <Card title="Workers">
          <Workers workers={workers} />
        </Card>
      )}
      <div class="tiles halves">
        <Glimpse title="Latest visits" query={{ order: "recent" }} none="Nothing has been fetched yet." />
        <Glimpse title="Errors" query={{ order: "recent", errors: true }} none="No errors." />
        <Card title="Hosts" aside={<a href="/structure">Structure</a>}>
          {surveyed(({ hosts }) => (
            <BranchTable
              path={[]}
              branches={hosts.slice(0, ROWS)}
              addressOf={({ name }) => withQuery("/pages", { host: name })}
            />
          ))}
        </Card>
        <LeftOut />
        <Glimpse title="Queue" query={{ state: "queued" }} none="Nothing is waiting." />
        <Card title="Traps">
          {surveyed(({ traps }) => (
            <Traps traps={traps} />
          ))}
        </Card>
      </div>
    </>
  );
}
