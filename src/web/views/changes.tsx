import type { VNode } from "preact";
import type { Change } from "../../server/api/schemas.js";
import { post } from "../api.js";
import { useAction, useList } from "../loading.js";
import { ActionButton } from "../parts/controls.js";
import { Diff } from "../parts/difference.js";
import { Badge, Empty, Notice, type Tone } from "../parts/feedback.js";
import { Choices, Heading } from "../parts/layout.js";
import { Listing } from "../parts/lists.js";
import { UrlLink } from "../parts/pages.js";
import { pageAddress, parameter } from "../router.js";
import { useStatus } from "../status.js";
import { counted, moment } from "../wording.js";

const KINDS = { changed: "Changed", added: "Added", removed: "Removed", moved: "Moved" };
const TONES: Record<Change["kind"], Tone> = { changed: "info", added: "good", removed: "bad", moved: "warn" };

function ChangeRow({ change }: { change: Change }): VNode {
  const { kind, url, at, location } = change;
  return (
    <li>
      <div class="entry-head">
        <Badge tone={TONES[kind]}>{KINDS[kind]}</Badge>
        <UrlLink url={url} />
        <span class="when">
          {moment(at)}
          {kind === "changed" && <a href={pageAddress(url, { tab: "versions" })}>Versions</a>}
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
  const { running, run } = useStatus();
  const kind = parameter("kind");
  const list = useList<Change>("/api/changes", { kind, all: parameter("all"), after: parameter("after") }, 25);
  const action = useAction();
  const found = run?.outcome?.changes && Object.values(run.outcome.changes).reduce((sum, each) => sum + each, 0);
  const empty = (
    <Empty icon="clock" title={kind ? "No change of this kind" : "No changes yet"}>
      <p>“Look for changes” fetches every page again and compares it, word by word, with the stored one.</p>
    </Empty>
  );
  return (
    <>
      <Heading title="Changes" about="What recrawls have found, the latest first. Clocks and tokens do not count.">
        <ActionButton
          icon="again"
          isOff={running || action.isBusy}
          onPress={() => action.run(() => post("/api/recrawls"))}
        >
          {running ? "A run is under way" : "Look for changes"}
        </ActionButton>
      </Heading>
      {action.error && <Notice tone="bad">{action.error}</Notice>}
      {found === 0 && (
        <Notice>The latest recrawl looked at {counted(run!.outcome!.visits, "URL")} and found no change.</Notice>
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
