import type { VNode } from "preact";
import type { Page } from "../../server/api/schemas.js";
import { useList } from "../loading.js";
import { Empty } from "../parts/feedback.js";
import { Heading } from "../parts/layout.js";
import { Listing } from "../parts/lists.js";
import { pageAddress, parameter } from "../router.js";
import { useArchive } from "../status.js";
import { shortUrl } from "../wording.js";

/** Each is a whole page at full size. */
const PICTURES_SHOWN = 24;

export function Screenshots(): VNode {
  const archived = useArchive();
  const list = useList<Page>("/api/pages", { screenshot: true, after: parameter("after") }, PICTURES_SHOWN);
  const empty = (
    <Empty icon="picture" title="This crawl has no screenshots">
      <p>Turn them on in its settings. Its pages are then fetched again, in a browser.</p>
      <a class="button" href="/settings?show=screenshots">
        Go to that setting
      </a>
    </Empty>
  );
  return (
    <>
      <Heading title="Screenshots" about="Each page as the crawl's browser showed it." />
      <Listing list={list} empty={empty}>
        {(pages) => (
          <div class="shots padded">
            {pages.map(({ url, title }) => (
              <a key={url} class="page-link" href={pageAddress(url, { tab: "screenshot" })}>
                <img src={`${archived(url)}&screenshot`} alt="" loading="lazy" />
                <bdi>{title || shortUrl(url)}</bdi>
                <span>{shortUrl(url)}</span>
              </a>
            ))}
          </div>
        )}
      </Listing>
    </>
  );
}
