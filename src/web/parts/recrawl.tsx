import type { VNode } from "preact";
import type { LastRecrawl } from "../../server/api/schemas.js";
import { post } from "../api.js";
import { useAction, useReport } from "../loading.js";
import { useStatus } from "../status.js";
import { counted, moment } from "../wording.js";
import { ActionButton } from "./controls.js";
import { Notice } from "./feedback.js";
import { useFormWords } from "./reasons.js";

/** Undefined while a run is under way, and until it is known how far the last one got. */
export function useLastRecrawl(): LastRecrawl | undefined {
  const { running } = useStatus();
  const { data } = useReport<LastRecrawl>("/api/recrawls/latest");
  return !running && data?.current ? data.result : undefined;
}

/** Whether it was stopped, or killed, before its end. */
export function useWasStopped(recrawl: LastRecrawl | undefined): boolean {
  const ending = useStatus().lastRun?.ending;
  if (!recrawl?.isLastRun || (recrawl.all && recrawl.unchecked === 0)) return false;
  return ending === undefined || ["interrupted", "max-time", "max-bytes"].includes(ending);
}

/** Asks the site for every page again. `all` takes in the URLs that have failed. */
export function RecrawlButton({ all, children }: { all?: boolean; children: string }): VNode {
  const { running } = useStatus();
  const { run, isBusy, error } = useAction();
  return (
    <>
      <ActionButton icon="again" isOff={running || isBusy} onPress={() => run(() => post("/api/recrawls", { all }))}>
        {running ? "A run is under way" : children}
      </ActionButton>
      {error && <Notice tone="bad">{error}</Notice>}
    </>
  );
}

/** What the latest recrawl has not checked, and why. */
export function Unchecked({ recrawl }: { recrawl: LastRecrawl | undefined }): VNode | null {
  const wasStopped = useWasStopped(recrawl);
  const inFormWords = useFormWords();
  const { run, isBusy, error } = useAction();
  if (!recrawl || (recrawl.unchecked === 0 && !wasStopped)) return null;
  const { startedAt, checked, unchecked, causes } = recrawl;
  const others = unchecked - causes.reduce((sum, { pages }) => sum + pages, 0);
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
        {causes.length > 0 && (
          <ul class="plain-list">
            {causes.map(({ rule, pages }) => (
              <li key={rule}>
                {counted(pages, "page")}: {inFormWords(rule)}
              </li>
            ))}
            {others > 0 && <li>{counted(others, "page")}: not asked for, or with another cause</li>}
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
