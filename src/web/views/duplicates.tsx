import type { VNode } from "preact";
import type { Page } from "../../server/api/schemas.js";
import { useList } from "../loading.js";
import { Badge, Empty } from "../parts/feedback.js";
import { Heading } from "../parts/layout.js";
import { Listing } from "../parts/lists.js";
import { UrlLink } from "../parts/pages.js";
import { parameter } from "../router.js";
import { useStatus } from "../status.js";
import { counted } from "../wording.js";

/** One icon under a hundred names should not hide the next group. */
const COPIES_SHOWN = 5;

function Copies({ copies }: { copies: Page[] }): VNode {
  return (
    <ul class="plain-list copies">
      {copies.map(({ url, state }) => (
        <li key={url}>
          <UrlLink url={url} /> {state === "skipped" && <span class="muted">not fetched</span>}
        </li>
      ))}
    </ul>
  );
}

function Group({ original, copies }: { original: string; copies: Page[] }): VNode {
  const rest = copies.slice(COPIES_SHOWN);
  return (
    <li>
      <div class="entry-head">
        <Badge tone="good">Original</Badge>
        <UrlLink url={original} />
      </div>
      <Copies copies={copies.slice(0, COPIES_SHOWN)} />
      {rest.length > 0 && (
        <details>
          <summary>{counted(rest.length, "more copy", "more copies")}</summary>
          <Copies copies={rest} />
        </details>
      )}
    </li>
  );
}

export function Duplicates(): VNode {
  const { duplicates } = useStatus();
  const list = useList<Page>("/api/duplicates", { after: parameter("after") });
  const lead = duplicates > 0 ? `${counted(duplicates, "URL has", "URLs have")} the content of another. ` : "";
  const empty = (
    <Empty icon="check" title="No duplicates">
      <p>No two pages of this crawl say the same, or nearly the same.</p>
    </Empty>
  );
  return (
    <>
      <Heading title="Duplicates" about={`${lead}Search and text exports keep only the original of each page.`} />
      <Listing list={list} empty={empty}>
        {(pages) => (
          <ul class="entries">
            {[...Map.groupBy(pages, ({ duplicateOf = "" }) => duplicateOf)].map(([original, copies]) => (
              <Group key={original} original={original} copies={copies} />
            ))}
          </ul>
        )}
      </Listing>
    </>
  );
}
