import type { VNode } from "preact";
import type { Outcome, Page } from "../../../server/api/schemas.js";
import { Notice } from "../../parts/feedback.js";
import { UrlLink } from "../../parts/pages.js";
import { useStatus } from "../../status.js";
import { count, counted, UNLISTED } from "../../wording.js";

const ENDINGS: Record<string, string> = {
  "max-pages": "The crawl has reached its limit of URLs. To go on, raise it under “Options”.",
  "max-bytes": "The crawl has downloaded as much as it may. “Resume without the limit” goes on.",
  "max-time": "The run has used up its time. Everything is saved, and it can be resumed.",
  parked: "The hosts that remain cannot be crawled just now. Resume it later.",
  "signed-out": "The site no longer accepts the credentials. Start the server again with new ones.",
};

function Seed({ page: { url, state, status, rule } }: { page: Page }): VNode {
  return (
    <Notice tone="bad">
      <span>
        <UrlLink url={url} /> {state === "fetched" ? `answers ${status}.` : `could not be crawled: ${rule}.`}
      </span>
    </Notice>
  );
}

function Findings({
  outcome: { seeds, parked, onlyPage, changes, visits, unlisted, unchecked },
}: {
  outcome: Outcome;
}): VNode {
  const found = Object.entries(changes ?? {}).flatMap(([kind, number]) => (number ? `${count(number)} ${kind}` : []));
  const leftOut = (Object.keys(UNLISTED) as (keyof typeof UNLISTED)[]).flatMap((kind) =>
    unlisted[kind] > 0 ? `${counted(unlisted[kind], "page")} ${UNLISTED[kind]}` : [],
  );
  return (
    <>
      {leftOut.length > 0 && <Notice>Search and text exports leave out {leftOut.join(", ")}.</Notice>}
      {seeds.map((page) => (
        <Seed key={page.url} page={page} />
      ))}
      {parked.slice(0, 3).map(({ host, cause }) => (
        <Notice key={host} tone="warn">
          {host} is set aside for now: {cause}.
        </Notice>
      ))}
      {onlyPage && !changes && seeds.length === 0 && (
        <Notice tone="warn">
          The crawl got no further than its first page. “Left out” below says why; “Options” can let it go further.
        </Notice>
      )}
      {changes && (
        <Notice>
          <span>
            {visits === 0
              ? "No page is due yet. “Recrawl all” fetches them anyway."
              : `The recrawl looked at ${counted(visits, "URL")}: ${found.join(", ") || "no changes"}.`}
            {visits > 0 && unchecked ? ` It left ${counted(unchecked, "page")} unchecked.` : ""}
          </span>
          {found.length > 0 && <a href="/changes">See the changes</a>}
        </Notice>
      )}
    </>
  );
}

/** Who is crawling, or why nobody is. */
export function RunNotices(): VNode {
  const { running, run, lastRun, workers } = useStatus();
  if (running && (!run || run.state === "ended")) {
    return (
      <Notice>
        {workers ? "The cluster's workers are crawling." : "Another process is crawling this folder."} You can watch and
        search here, but a run is stopped where it was started.
      </Notice>
    );
  }
  const cutOff = workers
    ? "This run waits for a worker. Start one with dragline worker, or resume it here."
    : "The last run was cut off. What it had saved is kept, and it can be resumed.";
  const ending = running || !lastRun ? undefined : lastRun.ending ? ENDINGS[lastRun.ending] : cutOff;
  return (
    <>
      {run?.error && <Notice tone="bad">{run.error}</Notice>}
      {ending && <Notice tone="warn">{ending}</Notice>}
      {run?.outcome && <Findings outcome={run.outcome} />}
      {run?.warnings.slice(0, 3).map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
    </>
  );
}
