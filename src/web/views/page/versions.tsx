import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Difference, PageDetails } from "../../../server/api/schemas.js";
import { useJson } from "../../loading.js";
import { Diff } from "../../parts/difference.js";
import { Badge, Empty, When } from "../../parts/feedback.js";
import { Card } from "../../parts/layout.js";
import { type Column, Table } from "../../parts/lists.js";
import { StatusBadge } from "../../parts/pages.js";
import { here, navigate, pageAddress, parameter } from "../../router.js";
import { count, moment, REASONS, type Reason } from "../../wording.js";

type Visit = PageDetails["history"][number];

const MAX_VISITS = 200;

function Comparison({ url, versions }: { url: string; versions: number[] }): VNode {
  const chosen = { from: Number(parameter("from") ?? versions.at(-2)), to: Number(parameter("to") ?? versions.at(-1)) };
  // The address names them at once, so that a bookmark still shows these two when there are later ones.
  const named = here(chosen);
  useEffect(() => navigate(named, true), [named]);
  const loaded = useJson<Difference>("/api/page/diff", { url, ...chosen }, {});
  const choice = (end: "from" | "to", label: string): VNode => (
    <select
      aria-label={label}
      value={chosen[end]}
      onChange={(event) => navigate(here({ ...chosen, [end]: event.currentTarget.value }))}
    >
      {[...new Set([...versions, chosen[end]])]
        .sort((a, b) => a - b)
        .map((version) => (
          <option key={version} value={version}>
            Version {version}
          </option>
        ))}
    </select>
  );
  const choices = (
    <span class="actions">
      {choice("from", "The earlier version")} → {choice("to", "The later version")}
    </span>
  );
  return (
    <Card title="What changed" aside={choices}>
      <When loaded={loaded}>
        {(difference) =>
          Object.keys(difference).length > 0 ? (
            <div class="padded">
              <Diff difference={difference} />
            </div>
          ) : (
            <p class="none">The main text and the links are the same in both.</p>
          )
        }
      </When>
    </Card>
  );
}

function copyOf(url: string, { at, version, stored, status = 0, location }: Visit): VNode | undefined {
  if (!version || location) return undefined;
  if (!stored) return <span class="muted">Version {version}, pruned</span>;
  return <a href={pageAddress(url, { tab: "copy", at })}>{status >= 400 ? "Error page" : `Version ${version}`}</a>;
}

function resultOf({ status, failure }: Visit): VNode {
  return (
    <>
      {status === 304 ? <Badge>Unchanged</Badge> : status && <StatusBadge status={status} />}
      {failure && <Badge tone="bad">{REASONS[failure as Reason]}</Badge>}
    </>
  );
}

export function Versions({ page: { url, history, removed } }: { page: PageDetails }): VNode {
  const hasContent = ({ at, stored, status = 0, location }: Visit): boolean =>
    stored && status < 400 && !location && !(removed && at >= removed.at);
  const versions = [...new Set(history.filter(hasContent).flatMap(({ version }) => version ?? []))];
  if (history.length === 0) return <Empty icon="clock" title="This URL has not been visited" />;
  const columns: Column<Visit>[] = [
    ["Time", ({ at }) => moment(at)],
    ["Copy", (visit) => copyOf(url, visit), "number"],
    ["Result", resultOf, "number"],
  ];
  return (
    <>
      {versions.length > 1 || (parameter("from") && parameter("to")) ? (
        <Comparison url={url} versions={versions} />
      ) : (
        <p class="muted">Once a recrawl finds that this page has changed, you can compare its versions here.</p>
      )}
      <Card
        title={history.length > MAX_VISITS ? `The last ${MAX_VISITS} of ${count(history.length)} visits` : "Visits"}
      >
        <Table rows={history.slice(-MAX_VISITS).reverse()} columns={columns} keyOf={({ at }) => at} isBrief />
      </Card>
    </>
  );
}
