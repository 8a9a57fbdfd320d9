// Why a URL is not in the crawl as one would wish, in the form's words, and what to do about it.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { PageDetails } from "../../server/api/schemas.js";
import { post, withQuery } from "../api.js";
import { useAction } from "../loading.js";
import { fieldsIn, useFormWords, useOptions } from "../options.js";
import { useStatus } from "../status.js";
import { moment, REASONS, type Reason } from "../wording.js";
import { ActionButton } from "./controls.js";
import { Notice } from "./feedback.js";

const [GET, AGAIN] = ["Get this page", "Try again"];
const ONLY_OWNER = "Only the server's owner can allow that, with";
const TRUST = "To fetch all such pages, add their pattern to `trust`.";

/** The next step names options as the API's messages do. A URL that no request can get has no button. */
const STEPS: Record<Reason, [step: string, button?: string]> = {
  network: ["See whether the site is up.", AGAIN],
  dns: ["Check the spelling of the host's name.", AGAIN],
  tls: [
    "Check the address and the site's certificate. The server's owner can trust another authority, with --ca.",
    AGAIN,
  ],
  timeout: ["If the site is only slow, raise `timeout`.", AGAIN],
  "too-large": ["Raise `maxSize` first.", AGAIN],
  truncated: ["That is often a passing fault of the site.", AGAIN],
  "bad-response": ["See whether it opens in a browser.", AGAIN],
  "redirect-loop": ["See whether it opens in a browser. It may need a login.", AGAIN],
  "server-error": ["That is often a passing fault of the site.", AGAIN],
  outage: ["Wait until the site is back.", AGAIN],
  blocked: ["Ask the site to let the crawler in. `contact` and a longer `delay` may help.", AGAIN],
  robots: ["The site asks crawlers to stay out, so it cannot be fetched from here. Ask the site to allow it."],
  nofollow: ["The site asks crawlers not to follow those links. A page that you name yourself is fetched.", GET],
  scope: ["To fetch all such pages, widen `scope`.", GET],
  excluded: ["To fetch such pages, change the setting that keeps them out.", GET],
  extension: ["To fetch all such files, turn on `assets`.", GET],
  depth: ["Raise `depth` to fetch all such pages.", GET],
  trap: [TRUST, GET],
  duplicate: [TRUST, GET],
  "no-content": [TRUST, GET],
  "private-address": [`It cannot be fetched from here. ${ONLY_OWNER} --allow-private.`],
  action: [
    "It could act in the name of whoever is signed in, so it cannot be fetched here. A crawl without a login can.",
  ],
  limit: ["Unless the address itself is too long, raise `maxPagesPerHost`.", GET],
  gone: ["A recrawl notices if it comes back.", AGAIN],
  pruned: ["Its copy was deleted to save room.", GET],
};

function sentence(text: string): string {
  const capital = /^(robots\.txt|\S*[/:.]\S)/.test(text) ? text : text.replace(/^./, (first) => first.toUpperCase());
  return capital.replace(/\.?$/, ".");
}

/** To the first option that these messages name. */
function SettingLink({ about }: { about: (string | undefined)[] }): VNode | null {
  const options = useOptions() ?? [];
  const show = fieldsIn(about.join(" ")).find((field) => options.some(({ name }) => name === field));
  return show ? <a href={withQuery("/settings", { show })}>Change that setting</a> : null;
}

/** What to do about all the URLs of a list. */
export function Advice({ reason }: { reason: string | undefined }): VNode | null {
  const inFormWords = useFormWords();
  if (!reason || !Object.hasOwn(STEPS, reason)) return null;
  const [step] = STEPS[reason as Reason];
  return (
    <Notice>
      <span>
        <strong>{REASONS[reason as Reason]}.</strong> {inFormWords(step)} <SettingLink about={[step]} />
      </span>
    </Notice>
  );
}

export function hasTrouble({ reason, removed, unrenewed, status = 0 }: PageDetails): boolean {
  return Boolean(reason || removed || unrenewed) || status >= 400;
}

function accountOf(page: PageDetails): { lead: string; cause?: string; step: string; button?: string } {
  const { reason, rule = "", removed, unrenewed, status, fetchedAt } = page;
  if (removed) {
    const copy = removed.copyAt
      ? `Its last good copy is kept, of ${moment(removed.copyAt)}.`
      : "No good copy is stored.";
    return { lead: `Removed from the site, as seen on ${moment(removed.at)}`, cause: rule, step: copy, button: AGAIN };
  }
  if (unrenewed)
    return {
      lead: "The last try failed",
      cause: rule,
      step: `The stored copy is of ${moment(fetchedAt!)}.`,
      button: AGAIN,
    };
  if (!reason)
    return { lead: `The site answers ${status}`, step: "“Links in” lists the pages that lead here.", button: AGAIN };
  const [step, button] = STEPS[reason];
  return { lead: REASONS[reason], cause: rule, step, button };
}

/** What is the matter with one page, with a button that gets it. */
export function Trouble({ page }: { page: PageDetails }): VNode {
  const { running } = useStatus();
  const [hasAsked, setAsked] = useState(false);
  const isAsked = hasAsked && running;
  useEffect(() => setAsked((was) => was && running), [running]);
  const inFormWords = useFormWords();
  const { run, isBusy, error } = useAction();
  const { lead, cause, step, button } = accountOf(page);
  const { objection } = page;
  const refusal = objection === page.rule ? "It cannot be fetched by itself." : `It cannot be fetched: ${objection}`;
  const told = [cause, button && objection && refusal, step];
  return (
    <Notice tone={page.state === "skipped" ? "info" : "warn"}>
      <div class="account">
        <p>
          <strong>{lead}.</strong> {told.flatMap((each) => (each ? sentence(inFormWords(each)) : [])).join(" ")}{" "}
          <SettingLink about={[objection, step, cause]} />
        </p>
        {error && (
          <p class="alarming" role="alert">
            {inFormWords(error)}
          </p>
        )}
      </div>
      {button && !objection && (
        <ActionButton
          icon={button === GET ? "download" : "again"}
          isOff={isBusy || isAsked}
          isBusy={isBusy || isAsked}
          onPress={() => run(() => post("/api/page/fetch", { url: page.url }).then(() => setAsked(true)))}
        >
          {button}
        </ActionButton>
      )}
    </Notice>
  );
}
