import type { ComponentChild, VNode } from "preact";
import type { Hit, Hits } from "../../server/api/schemas.js";
import { useJson } from "../loading.js";
import { Badge, Empty, IndexLag, Notice, When } from "../parts/feedback.js";
import { Card, Choices, Heading } from "../parts/layout.js";
import { Facts, OffsetPager } from "../parts/lists.js";
import { SearchBox } from "../parts/shell.js";
import { here, pageAddress, parameter } from "../router.js";
import { useArchive } from "../status.js";
import { counted, shortUrl, TYPES } from "../wording.js";

/** As far as the API goes. */
const LAST_OFFSET = 1000;

const TIPS = [
  ['"small boats"', "These words, in this order"],
  ["-river", "Without this word"],
  ["site:example.com/docs", "On this site, or in this folder"],
  ["lang:fr", "In this language"],
  ["kind:article", "Of this kind: article, documentation, product, listing, thread or other"],
];

function Snippet({ hit: { snippet, highlights } }: { hit: Hit }): VNode {
  const parts: ComponentChild[] = [];
  let shown = 0;
  for (const [start, end = 0] of highlights) {
    parts.push(snippet.slice(shown, start), <mark>{snippet.slice(start, end)}</mark>);
    shown = end;
  }
  return (
    <p dir="auto">
      {parts}
      {snippet.slice(shown)}
    </p>
  );
}

function Result({ hit }: { hit: Hit }): VNode {
  const archived = useArchive();
  const { url, title, type, kind, language } = hit;
  const words = parameter("q") ?? "";
  const narrowed = (filter: string): string =>
    here({ q: words.split(" ").includes(filter) ? words : `${words} ${filter}` });
  const host = new URL(url).host;
  return (
    <li>
      {type === "image" && (
        <a class="thumbnail" href={pageAddress(url)} tabIndex={-1}>
          <img src={archived(url)} alt={title || shortUrl(url)} loading="lazy" />
        </a>
      )}
      <div>
        <a class="hit" href={pageAddress(url)}>
          <bdi>{title || shortUrl(url).split("/").findLast(Boolean)}</bdi>
        </a>
        <div class="source">
          <span class="url">
            <a href={narrowed(`site:${host}`)} title="Only this site">
              {shortUrl(host)}
            </a>
            {shortUrl(url).replace(/^[^/]*/, "")}
          </span>
          {type !== "html" && <Badge>{type}</Badge>}
          {kind !== "other" && (
            <a class="badge plain" href={narrowed(`kind:${kind}`)} title="Only this kind of page">
              {kind}
            </a>
          )}
          {hit.noindex && <Badge>noindex</Badge>}
          {language && (
            <a class="badge plain" href={narrowed(`lang:${language}`)} title="Only this language">
              {language}
            </a>
          )}
        </div>
        <Snippet hit={hit} />
      </div>
    </li>
  );
}

function Results({ words }: { words: string }): VNode {
  const type = parameter("type");
  const offset = Number(parameter("offset")) || 0;
  const limit = type === "image" ? 24 : 15;
  const query = { q: type ? `type:${type} ${words}` : words, limit, offset, includeNoindex: parameter("noindex") };
  const loaded = useJson<Hits>("/api/search", query, { isProvisional: ({ behind }) => behind > 0 });
  return (
    <When loaded={loaded}>
      {({ hits, more, noindex, behind }) => (
        <>
          <IndexLag behind={behind} />
          {noindex > 0 && (
            <Notice>
              <span>
                Left out: {noindex >= 1000 && "at least "}
                {counted(noindex, "matching page")} marked noindex.
              </span>
              <a href={here({ noindex: "true", offset: undefined })}>Search those too</a>
            </Notice>
          )}
          {hits.length + noindex === 0 && (
            <Empty icon="search" title={behind > 0 ? "No match so far" : "Nothing matches"}>
              <p hidden={behind > 0}>
                {type === "image"
                  ? "Images are found by their captions and alt texts, if the crawl was made with images and styles."
                  : "Try fewer or other words, or take a filter away."}
              </p>
            </Empty>
          )}
          <ol class={type === "image" ? "results gallery" : "results"} aria-label="Results">
            {hits.map((hit) => (
              <Result key={hit.url} hit={hit} />
            ))}
          </ol>
          <OffsetPager offset={offset} limit={limit} hasMore={more && offset + limit <= LAST_OFFSET} />
        </>
      )}
    </When>
  );
}

export function Search(): VNode {
  const words = parameter("q");
  return (
    <>
      <Heading title="Search" about="The text of every page and document, and the captions of images." />
      <SearchBox isMain />
      <Choices name="type" label="Type" of={{ "": "Everything", ...TYPES }} />
      {words ? (
        <Results words={words} />
      ) : (
        <Card title="To narrow a search">
          <Facts of={TIPS.map(([example, meaning]) => [<code key={example}>{example}</code>, meaning])} />
        </Card>
      )}
    </>
  );
}
