import type { ComponentType, VNode } from "preact";
import type { LinkedPage, PageDetails } from "../../../server/api/schemas.js";
import { useJson, useList } from "../../loading.js";
import { Empty, IndexLag, When } from "../../parts/feedback.js";
import { Icon } from "../../parts/icons.js";
import { Card, Choices, Heading, Pager } from "../../parts/layout.js";
import { PageTable, StateBadges } from "../../parts/pages.js";
import { parameter } from "../../router.js";
import { isWebUrl, shortUrl } from "../../wording.js";
import { ArchivedCopy, Text } from "./content.js";
import { Summary } from "./summary.js";
import { Versions } from "./versions.js";

function Links({ page: { url } }: { page: PageDetails }): VNode {
  const direction = parameter("tab");
  const list = useList<LinkedPage>("/api/page/links", { url, direction, after: parameter("after") });
  return (
    <When loaded={list}>
      {(slice) => (
        <>
          <IndexLag behind={slice.behind} />
          {slice.items.length > 0 ? (
            <Card>
              <PageTable pages={slice.items} />
            </Card>
          ) : (
            <Empty
              icon="tree"
              title={direction === "in" ? "No crawled page links here" : "No links from here are known"}
            />
          )}
          <Pager slice={slice} />
        </>
      )}
    </When>
  );
}

const TABS: Record<string, [label: string, Tab: ComponentType<{ page: PageDetails }>]> = {
  "": ["Summary", Summary],
  text: ["Text", Text],
  copy: ["Archived copy", ArchivedCopy],
  in: ["Links in", Links],
  out: ["Links out", Links],
  versions: ["Versions", Versions],
};
const LABELS = Object.fromEntries(Object.entries(TABS).map(([name, [label]]) => [name, label]));

function Details({ page }: { page: PageDetails }): VNode {
  const tab = parameter("tab") ?? "";
  const [, Tab] = TABS[Object.hasOwn(TABS, tab) ? tab : ""]!;
  const about = (
    <>
      <StateBadges page={page} /> <span class="url">{shortUrl(page.url)}</span>
    </>
  );
  return (
    <>
      <Heading title={page.title || shortUrl(page.url).split("/").findLast(Boolean)!} about={about}>
        {isWebUrl(page.url) && (
          <a class="button" href={page.url} target="_blank" rel="noopener noreferrer">
            <Icon name="outside" />
            Live page
          </a>
        )}
      </Heading>
      <Choices name="tab" label="Sides of this page" kind="tabs" of={LABELS} />
      <Tab key={page.url} page={page} />
    </>
  );
}

export function PageView(): VNode {
  const url = parameter("url") ?? "";
  const loaded = useJson<PageDetails>("/api/page", { url });
  if (!url || loaded.error?.status === 404) {
    return (
      <Empty icon="search" title="The crawl does not know this address">
        <p class="url">{url}</p>
        <a class="button" href="/pages">
          See the pages that it knows
        </a>
      </Empty>
    );
  }
  return <When loaded={loaded}>{(page) => <Details page={page} />}</When>;
}
