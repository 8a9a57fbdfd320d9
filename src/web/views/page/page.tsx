import type { ComponentChild, ComponentType, VNode } from "preact";
import type { LinkedPage, PageDetails } from "../../../server/api/schemas.js";
import { useJson, useList } from "../../loading.js";
import { useFormWords } from "../../options.js";
import { Badge, Empty, When } from "../../parts/feedback.js";
import { Icon } from "../../parts/icons.js";
import { Card, Choices, Heading } from "../../parts/layout.js";
import { Facts, Listing } from "../../parts/lists.js";
import { PageTable, StateBadges, UrlLink } from "../../parts/pages.js";
import { hasTrouble, Trouble } from "../../parts/reasons.js";
import { parameter } from "../../router.js";
import { useArchive } from "../../status.js";
import { counted, isWebUrl, moment, rate, STATES, shortUrl, size, UNLISTED } from "../../wording.js";
import { ArchivedCopy, type Frame, Screenshot, useFrame } from "./copy.js";
import { Text } from "./text.js";
import { Versions } from "./versions.js";

function Summary({ page }: { page: PageDetails }): VNode {
  const archived = useArchive();
  const inFormWords = useFormWords();
  const { location, duplicateOf, mediaType, fetchedAt, rank, relevance, path } = page;
  const facts: [string, ComponentChild][] = [
    hasTrouble(page) ? ["State", STATES[page.state]] : [`${STATES[page.state]} because`, inFormWords(page.rule ?? "")],
    ["Left out", page.unlisted && `Of search and text exports, as a page ${UNLISTED[page.unlisted]}`],
    ["Redirects to", location && <UrlLink url={location} />],
    ["A copy of", duplicateOf && <UrlLink url={duplicateOf} />],
    ["Content", mediaType && `${mediaType}, ${size(page.bytes ?? 0)}${page.rendered ? ", run in a browser" : ""}`],
    ["Note", page.note && inFormWords(page.note)],
    [page.unrenewed ? "Last good visit" : "Last visit", fetchedAt && moment(fetchedAt)],
    ["Depth", page.depth === 0 ? "The start" : `${counted(page.depth, "link")} from the start`],
    ["Importance", rank !== undefined && `${rate(rank)} times that of an average page, by the links to it`],
    ["On the topic", relevance !== undefined && `${Math.round(100 * relevance)}%`],
  ];
  return (
    <>
      {page.type === "image" && (page.status === 200 || page.removed?.copyAt) && (
        <div class="preview card">
          <img src={archived(page.url)} alt="The archived copy" />
        </div>
      )}
      <div class="tiles halves">
        <Card title="What became of it">
          <Facts of={facts} />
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

function Links({ page: { url } }: { page: PageDetails }): VNode {
  const direction = parameter("tab");
  const list = useList<LinkedPage>("/api/page/links", { url, direction, after: parameter("after") });
  const title = direction === "in" ? "No crawled page links here" : "No links from here are known";
  return (
    <Listing list={list} empty={<Empty icon="tree" title={title} />}>
      {(pages) => <PageTable pages={pages} />}
    </Listing>
  );
}

/** The archived copy outlasts a change of page, so `Details` shows that one itself. */
const TABS: Record<string, [label: string, Tab?: ComponentType<{ page: PageDetails }>]> = {
  "": ["Summary", Summary],
  text: ["Text", Text],
  copy: ["Archived copy"],
  screenshot: ["Screenshot", Screenshot],
  in: ["Links in", Links],
  out: ["Links out", Links],
  versions: ["Versions", Versions],
};

function Details({ page, isUnknown, frame }: { page?: PageDetails; isUnknown: boolean; frame: Frame }): VNode {
  const url = page?.url ?? frame.url;
  const tab = parameter("tab") ?? "";
  const [, Tab] = TABS[Object.hasOwn(TABS, tab) ? tab : ""]!;
  const shown = Object.entries(TABS).filter(([name]) => name !== "screenshot" || page?.screenshot);
  const labels = Object.fromEntries(shown.map(([name, [label]]) => [name, label]));
  const about = (
    <>
      {page && <StateBadges page={page} />}
      {isUnknown && <Badge>Not in this crawl</Badge>} <span class="url">{shortUrl(url)}</span>
    </>
  );
  return (
    <>
      <Heading title={page?.title || (shortUrl(url).split("/").findLast(Boolean) ?? url)} about={about}>
        {isWebUrl(url) && (
          <a class="button" href={url} target="_blank" rel="noopener noreferrer">
            <Icon name="outside" />
            Live page
          </a>
        )}
      </Heading>
      {page && hasTrouble(page) && <Trouble key={url} page={page} />}
      <Choices
        name="tab"
        label="Sides of this page"
        kind="tabs"
        of={labels}
        drops={["at", "from", "to", "section", "as"]}
      />
      {Tab ? (
        page && <Tab key={`${url} ${page.history.findLast(({ version }) => version)?.version}`} page={page} />
      ) : (
        <ArchivedCopy page={page} frame={frame} />
      )}
    </>
  );
}

export function PageView(): VNode {
  const url = parameter("url") ?? "";
  const loaded = useJson<PageDetails>("/api/page", { url });
  const frame = useFrame(url);
  const isUnknown = !url || loaded.error?.status === 404;
  if (loaded.data || frame.hasMoved) return <Details page={loaded.data} isUnknown={isUnknown} frame={frame} />;
  if (isUnknown) {
    return (
      <Empty icon="search" title="The crawl does not know this address">
        <p class="url">{url}</p>
        <a class="button" href="/pages">
          See the pages that it knows
        </a>
      </Empty>
    );
  }
  return <When loaded={loaded}>{() => null}</When>;
}
