import type { VNode } from "preact";
import type { LastRecrawl } from "../../server/api/schemas.js";
import { post } from "../api.js";
import { useAction, useReport } from "../loading.js";
import { useFormWords } from "../options.js";
import { useStatus } from "../status.js";
import { counted, moment, shortUrl } from "../wording.js";
import { ActionButton, ActionError } from "./controls.js";
import { Notice } from "./feedback.js";

const MAX_HOSTS = 3;

/** Undefined while a run is under way, and until it is known how far the last one got. */
export function useLastRecrawl(): LastRecrawl | undefined {
  const { running } = useStatus();
  const { data } = useReport<LastRecrawl>("/api/recrawls/latest");
  return !running && data?.current ? data.result : undefined;
}

/** A recrawl that ran out of hosts to ask can be resumed too, but nobody has stopped it. */
export function useWasStopped(): boolean {
  const { stoppedRefresh, lastRun } = useStatus();
  return stoppedRefresh !== undefined && lastRun?.ending !== "parked";
}

/** Asks the site for every page again. `all` takes in the URLs that have failed. */
export function RecrawlButton({ all, children }: { all?: boolean; children: string }): VNode {
  const { running } = useStatus();
  const action = useAction();
  const isBusy = running || action.isBusy;
  return (
    <>
      <ActionButton
        icon="again"
        isOff={isBusy}
        isBusy={isBusy}
        onPress={() => action.run(() => post("/api/recrawls", { all }))}
      >
        {children}
      </ActionButton>
      <ActionError of={action} />
    </>
  );
}

/** What the latest recrawl has not checked, and why. */
export function Unchecked({ recrawl }: { recrawl: LastRecrawl | undefined }): VNode | null {
  const { outcome } = useStatus();
  const parked = outcome?.changes ? outcome.parked : [];
  const wasStopped = useWasStopped();
  const inFormWords = useFormWords();
  const { run, isBusy, error } = useAction();
  if (!recrawl || (recrawl.unchecked === 0 && !wasStopped)) return null;
  const { startedAt, checked, unchecked, causes } = recrawl;
  return (
    <Notice tone="warn">
      <div class="account">
        <p>
          The recrawl of {moment(startedAt)} {wasStopped && "was stopped. It "}checked {counted(checked, "page")}
          {unchecked > 0 && (
            <>
              , and {wasStopped ? "has not checked" : "could not check"}{" "}
              <a href="/pages?unchecked=true">{counted(unchecked, "page")}</a>, which may have changed
            </>
          )}
          .
        </p>
        {causes.length + parked.length > 0 && (
          <ul class="plain-list">
            {causes.map(({ rule, pages }) => (
              <li key={rule}>
                {counted(pages, "page")}: {inFormWords(rule)}
              </li>
            ))}
            {parked.slice(0, MAX_HOSTS).map(({ host, cause }) => (
              <li key={host}>
                {shortUrl(host)} is set aside: {inFormWords(cause)}
              </li>
            ))}
          </ul>
        )}
        {error && <p class="alarming">{error}</p>}
      </div>
      <ActionButton icon="play" isOff={isBusy} onPress={() => run(() => post("/api/recrawls", { resume: true }))}>
        {wasStopped ? "Resume" : "Try those again"}
      </ActionButton>
    </Notice>
  );
}
