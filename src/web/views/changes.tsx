import type { VNode } from "preact";
import type { NumberedChange as Change } from "../../server/api/schemas.js";
import { useList } from "../loading.js";
import { Diff } from "../parts/difference.js";
import { Badge, Empty, Notice, type Tone } from "../parts/feedback.js";
import { Choices, Heading } from "../parts/layout.js";
import { Listing } from "../parts/lists.js";
import { UrlLink } from "../parts/pages.js";
import { RecrawlButton, Unchecked, useLastRecrawl, useWasStopped } from "../parts/recrawl.js";
import { pageAddress, parameter } from "../router.js";
import { counted, moment } from "../wording.js";

const KINDS = { changed: "Changed", added: "Added", removed: "Removed", moved: "Moved" };
const TONES: Record<Change["kind"], Tone> = { changed: "info", added: "good", removed: "bad", moved: "warn" };

function ChangeRow({ change }: { change: Change }): VNode {
  const { kind, url, at, location, from, to } = change;
  return (
    <li>
      <div class="entry-head">
        <Badge tone={TONES[kind]}>{KINDS[kind]}</Badge>
        <UrlLink url={url} />
        <span class="when">
          {moment(at)}
          {to && (
            <a href={pageAddress(url, { tab: "versions", from, to })}>
              Version {from} → {to}
            </a>
          )}
          {kind === "removed" && <a href={pageAddress(url, { tab: "copy" })}>Last copy</a>}
        </span>
      </div>
      {location && (
        <p>
          Now at <UrlLink url={location} />
        </p>
      )}
      <Diff difference={change} maxPassages={4} />
    </li>
  );
}

export function Changes(): VNode {
  const kind = parameter("kind");
  const list = useList<Change>("/api/changes", { kind, all: parameter("all"), after: parameter("after") }, 25);
  const recrawl = useLastRecrawl();
  const isWhole = !useWasStopped() && recrawl?.unchecked === 0;
  const latest = !kind && !parameter("after") ? list.data : undefined;
  const foundNone = recrawl && latest && !latest.items.some(({ at }) => at >= recrawl.startedAt);
  const empty = (
    <Empty icon="clock" title={kind ? "No change of this kind" : "No change has been seen"}>
      <p>“Look for changes” fetches every page again and compares it, word by word, with the stored one.</p>
    </Empty>
  );
  return (
    <>
      <Heading title="Changes" about="What recrawls have found, the latest first. Clocks and tokens do not count.">
        <RecrawlButton>Look for changes</RecrawlButton>
      </Heading>
      <Unchecked recrawl={recrawl} />
      {isWhole && foundNone && (
        <Notice>
          The recrawl of {moment(recrawl.startedAt)}{" "}
          {recrawl.checked > 0
            ? `checked ${counted(recrawl.checked, "page")} and found no change.`
            : "found no page due."}
        </Notice>
      )}
      <Choices name="kind" label="Kind" of={{ "": "All", ...KINDS }} />
      <Choices name="all" label="Extent" of={{ "": "Main content", true: "With menus and copies" }} />
      <Listing list={list} empty={empty}>
        {(changes) => (
          <ul class="entries">
            {changes.map((change) => (
              <ChangeRow key={change.url + change.at} change={change} />
            ))}
          </ul>
        )}
      </Listing>
    </>
  );
}
