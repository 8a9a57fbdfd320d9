import type { ComponentChild, VNode } from "preact";
import type { PageDetails } from "../../../server/api/schemas.js";
import { Card } from "../../parts/layout.js";
import { UrlLink } from "../../parts/pages.js";
import { useArchive } from "../../status.js";
import { counted, moment, rate, STATES, size } from "../../wording.js";

export function Summary({ page }: { page: PageDetails }): VNode {
  const archived = useArchive();
  const { location, duplicateOf, mediaType, fetchedAt, rank, relevance, path } = page;
  const facts: [string, ComponentChild][] = [
    [`${STATES[page.state]} because`, page.rule],
    ["Redirects to", location && <UrlLink url={location} />],
    ["A copy of", duplicateOf && <UrlLink url={duplicateOf} />],
    ["Content", mediaType && `${mediaType}, ${size(page.bytes ?? 0)}${page.rendered ? ", run in a browser" : ""}`],
    ["Note", page.note],
    ["Last visit", fetchedAt && moment(fetchedAt)],
    ["Depth", page.depth === 0 ? "The start" : `${counted(page.depth, "link")} from the start`],
    ["Importance", rank !== undefined && `${rate(rank)} times that of an average page, by the links to it`],
    ["On the topic", relevance !== undefined && `${Math.round(100 * relevance)}%`],
  ];
  return (
    <>
      {page.type === "image" && page.status === 200 && (
        <div class="preview card">
          <img src={archived(page.url)} alt="The archived copy" />
        </div>
      )}
      <div class="tiles halves">
        <Card title="What became of it">
          <dl class="facts">
            {facts.map(
              ([name, value]) =>
                value && (
                  <div key={name}>
                    <dt>{name}</dt>
                    <dd>{value}</dd>
                  </div>
                ),
            )}
          </dl>
        </Card>
        <Card title="How it was found">
          <ol class="trail">
            {path.map((url) => (
              <li key={url}>
                <UrlLink url={url} />
              </li>
            ))}
          </ol>
        </Card>
      </div>
    </>
  );
}
