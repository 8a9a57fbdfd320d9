import type { VNode } from "preact";
import type { LinkedPage } from "../../server/api/schemas.js";
import { pageAddress } from "../router.js";
import { isWebUrl, REASONS, shortUrl, size } from "../wording.js";
import { Badge } from "./feedback.js";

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
  page: { state, status, reason, soft404, duplicateOf, embedded },
}: {
  page: LinkedPage;
}): VNode {
  return (
    <span class="badges">
      {embedded && <Badge>Embedded</Badge>}
      {state === "fetched" && duplicateOf && <Badge>Copy</Badge>}
      {soft404 && <Badge tone="warn">Soft 404</Badge>}
      {state === "queued" && <Badge tone="info">Queued</Badge>}
      {state === "fetched" && status !== undefined && <StatusBadge status={status} />}
      {reason && <Badge tone={state === "failed" ? "bad" : "plain"}>{REASONS[reason]}</Badge>}
    </span>
  );
}

export function PageTable({ pages, isBrief = false }: { pages: LinkedPage[]; isBrief?: boolean }): VNode {
  return (
    <table>
      <thead class={isBrief ? "unseen" : undefined}>
        <tr>
          <th>Page</th>
          {!isBrief && (
            <>
              <th class="wide">Type</th>
              <th class="wide number">Size</th>
              <th class="wide number">Depth</th>
            </>
          )}
          <th class="number">Result</th>
        </tr>
      </thead>
      <tbody>
        {pages.map((page) => (
          <tr key={page.url}>
            <td class="grow">
              <PageLink url={page.url} title={page.title} />
            </td>
            {!isBrief && (
              <>
                <td class="wide muted">{page.mediaType?.slice(0, 30)}</td>
                <td class="wide number muted">{page.bytes !== undefined && size(page.bytes)}</td>
                <td class="wide number muted">{page.depth}</td>
              </>
            )}
            <td class="number">
              <StateBadges page={page} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
