import type { VNode } from "preact";
import type { LinkedPage } from "../../server/api/schemas.js";
import { pageAddress } from "../router.js";
import { isWebUrl, REASONS, shortUrl, size } from "../wording.js";
import { Badge } from "./feedback.js";
import { type Column, Table } from "./lists.js";

/** A crawled URL leads to its view here, and never to the web. What is no web address is only text. */
export function UrlLink({ url }: { url: string }): VNode {
  if (!isWebUrl(url)) return <span class="url">{url}</span>;
  return (
    <a class="url" href={pageAddress(url)}>
      {shortUrl(url)}
    </a>
  );
}

function PageLink({ url, title }: { url: string; title?: string }): VNode {
  return (
    <a class="page-link" href={pageAddress(url)} title={url}>
      <bdi>{title || shortUrl(url)}</bdi>
      {title && <span>{shortUrl(url)}</span>}
    </a>
  );
}

export function StatusBadge({ status }: { status: number }): VNode {
  return <Badge tone={status >= 400 ? "bad" : status >= 300 ? "warn" : "good"}>{status}</Badge>;
}

export function StateBadges({
  page: { state, status, reason, soft404, noindex, duplicateOf, embedded, unrenewed },
}: {
  page: LinkedPage;
}): VNode {
  return (
    <span class="badges">
      {embedded && <Badge>Embedded</Badge>}
      {state === "fetched" && duplicateOf && <Badge>Copy</Badge>}
      {soft404 && <Badge tone="warn">Soft 404</Badge>}
      {noindex && reason !== "gone" && <Badge>noindex</Badge>}
      {state === "queued" && <Badge tone="info">Queued</Badge>}
      {unrenewed && <Badge tone="warn">Last try failed</Badge>}
      {state === "fetched" && !unrenewed && status !== undefined && <StatusBadge status={status} />}
      {reason && <Badge tone={state === "failed" ? "bad" : "plain"}>{REASONS[reason]}</Badge>}
    </span>
  );
}

const COLUMNS: Column<LinkedPage>[] = [
  ["Page", ({ url, title }) => <PageLink url={url} title={title} />],
  ["Type", ({ mediaType }) => mediaType?.slice(0, 30), "wide muted"],
  ["Size", ({ bytes }) => bytes !== undefined && size(bytes), "wide number muted"],
  ["Depth", ({ depth }) => depth, "wide number muted"],
  ["Result", (page) => <StateBadges page={page} />, "number"],
];

export function PageTable({ pages, isBrief }: { pages: LinkedPage[]; isBrief?: boolean }): VNode {
  const columns = isBrief ? [COLUMNS[0]!, COLUMNS.at(-1)!] : COLUMNS;
  return <Table rows={pages} columns={columns} keyOf={({ url }) => url} isBrief={isBrief} />;
}
