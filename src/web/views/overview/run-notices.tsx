// How the latest run ended, why, and what can be done about it.
import type { ComponentChildren, VNode } from "preact";
import type { Outcome } from "../../../server/api/schemas.js";
import { post, withQuery } from "../../api.js";
import { useAction } from "../../loading.js";
import { useFormWords } from "../../options.js";
import { ActionButton, ActionError } from "../../parts/controls.js";
import { Notice, type Tone } from "../../parts/feedback.js";
import { UrlLink } from "../../parts/pages.js";
import { useStatus } from "../../status.js";
import { count, counted, shortUrl, UNLISTED } from "../../wording.js";

/** Of each kind. The views of pages have the rest. */
const SHOWN = 3;

const ENDINGS: Record<string, [text: string, limit?: string]> = {
  "max-pages": ["The crawl has reached its limit of URLs.", "maxPages"],
  "max-bytes": ["The crawl has downloaded as much as it may.", "maxBytes"],
  "max-time": ["The run has used up its time. Everything is saved, and it can be resumed."],
  interrupted: ["The run was stopped. Everything is saved."],
  "signed-out": ["The site no longer accepts the credentials. Start the server again with new ones."],
};

/** The other faults are told by their causes. */
const FAULTS: Partial<Record<Outcome["faults"][number], string>> = {
  "login-page": "The site shows only its login page. The server's owner can give it a login when starting it.",
  "mostly-failed": "Most of this run's URLs could not be fetched.",
  webhook: "Some changes could not be posted to the webhook.",
};

function Advice(props: { tone: Tone; text: ComponentChildren; children?: ComponentChildren }): VNode {
  return (
    <Notice tone={props.tone}>
      <span>{props.text}</span>
      {props.children && <span class="actions">{props.children}</span>}
    </Notice>
  );
}

function Setting({ field, children }: { field: string; children: string }): VNode {
  return (
    <a class="button" href={withQuery("/settings", { show: field })}>
      {children}
    </a>
  );
}

function Rerun({ options, children }: { options: object; children: string }): VNode {
  const action = useAction();
  return (
    <>
      <ActionButton icon="play" isOff={action.isBusy} onPress={() => action.run(() => post("/api/crawls", options))}>
        {children}
      </ActionButton>
      <ActionError of={action} />
    </>
  );
}

/** `seeds` begins with those that have answered. */
function Causes({ outcome, seeds }: { outcome: Outcome; seeds: string[] }): VNode {
  const inFormWords = useFormWords();
  const { faults, parked, outages, failed, failures } = outcome;
  const mend = (url: string | undefined): ComponentChildren =>
    url && <Setting field={url}>Correct or remove the address</Setting>;
  const told = new Set(outcome.seeds.map(({ url }) => url));
  const others = failures.filter(({ url }) => !told.has(url));
  return (
    <>
      {faults.map((fault) => FAULTS[fault] && <Advice key={fault} tone="bad" text={FAULTS[fault]} />)}
      {outcome.seeds.map(({ url, state, status, rule = "" }) => (
        <Advice
          key={url}
          tone="bad"
          text={
            <>
              <UrlLink url={url} />{" "}
              {state === "fetched" ? `answers ${status}.` : `could not be crawled: ${inFormWords(rule)}.`}
            </>
          }
        >
          {mend(url)}
        </Advice>
      ))}
      {parked.slice(0, SHOWN).map(({ host, cause }) => (
        <Advice
          key={host}
          tone="warn"
          text={`${host} is set aside for now: ${inFormWords(cause)}. “Resume” tries it again.`}
        >
          {mend(seeds.findLast((url) => new URL(url).host === host && !told.has(url)))}
        </Advice>
      ))}
      {outages.slice(0, SHOWN).map(({ folder, cause }) => (
        <Advice
          key={folder}
          tone="bad"
          text={`${shortUrl(folder)} seems to be down: ${inFormWords(cause)}. Its stored pages are kept.`}
        />
      ))}
      {others[0] && (
        <Advice
          tone="warn"
          text={
            <>
              {counted(failed, "URL")} failed, {failed > 1 && "such as "}
              <UrlLink url={others[0].url} />: {inFormWords(others[0].cause)}.
            </>
          }
        >
          {!outcome.changes && <Rerun options={{ retryFailed: true }}>Try again</Rerun>}
        </Advice>
      )}
    </>
  );
}

function Findings({ outcome }: { outcome: Outcome }): VNode {
  const {
    seeds,
    onlyPage,
    changes,
    visits,
    unlisted,
    unchecked = 0,
    unrenewed = 0,
    unreachable = [],
    ending,
  } = outcome;
  const found = Object.entries(changes ?? {}).flatMap(([kind, number]) => (number ? `${count(number)} ${kind}` : []));
  const leftOut = (Object.keys(UNLISTED) as (keyof typeof UNLISTED)[]).flatMap((kind) =>
    unlisted[kind] > 0 ? `${counted(unlisted[kind], "page")} ${UNLISTED[kind]}` : [],
  );
  const isSound = unrenewed + unreachable.length === 0 && ending === "complete";
  const recrawl = [
    found.length > 0
      ? `The recrawl found ${found.join(", ")}.`
      : isSound && `The recrawl of ${counted(visits, "URL")} found no changes.`,
    unreachable.length > 0 && `The recrawl could not reach ${unreachable.join(", ")}.`,
    unrenewed > 0 && `${counted(unrenewed, "page")} could not be checked.`,
    unchecked > 0 && `${counted(unchecked, "page")} ${unchecked === 1 ? "was" : "were"} not asked for.`,
  ];
  const text =
    isSound && visits === 0
      ? "No page is due yet. “Recrawl all” fetches them anyway."
      : recrawl.filter(Boolean).join(" ");
  return (
    <>
      {onlyPage && !changes && seeds.length === 0 && (
        <Advice tone="warn" text="The crawl got no further than its first page. “Left out” below says why.">
          <Setting field="scope">Let it go further</Setting>
        </Advice>
      )}
      {changes && text && (
        <Advice tone={isSound ? "info" : "warn"} text={text}>
          {(found.length > 0 || !isSound) && <a href="/changes">See the changes</a>}
        </Advice>
      )}
      {leftOut.length > 0 && <Notice>Search and text exports leave out {leftOut.join(", ")}.</Notice>}
    </>
  );
}

/** Who is crawling, or why nobody is. */
export function RunNotices({ seeds }: { seeds: string[] }): VNode {
  const { running, run, lastRun, workers, outcome } = useStatus();
  const inFormWords = useFormWords();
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
  const [ending, limit] = running ? [] : lastRun?.ending ? (ENDINGS[lastRun.ending] ?? []) : [cutOff];
  return (
    <>
      {run?.error && <Notice tone="bad">{inFormWords(run.error)}</Notice>}
      {ending && (
        <Advice tone="warn" text={ending}>
          {limit && (
            <>
              <Setting field={limit}>Change the limit</Setting>
              <Rerun options={{ [limit]: null }}>Resume without the limit</Rerun>
            </>
          )}
        </Advice>
      )}
      {outcome && <Causes outcome={outcome} seeds={seeds} />}
      {outcome && <Findings outcome={outcome} />}
      {run?.warnings.slice(0, SHOWN).map((warning) => (
        <Advice key={warning} tone="warn" text={inFormWords(warning)} />
      ))}
    </>
  );
}
