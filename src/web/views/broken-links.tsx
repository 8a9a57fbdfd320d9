import type { VNode } from "preact";
import type { Findings, Problem } from "../../server/api/schemas.js";
import { useReport } from "../loading.js";
import { useFormWords } from "../options.js";
import { Download } from "../parts/controls.js";
import { Badge, Empty, Notice, Spinner, When } from "../parts/feedback.js";
import { Card, Choices, Heading } from "../parts/layout.js";
import { OffsetPager } from "../parts/lists.js";
import { UrlLink } from "../parts/pages.js";
import { RecrawlButton, Unchecked, useLastRecrawl } from "../parts/recrawl.js";
import { parameter } from "../router.js";
import { useStatus } from "../status.js";
import { count, counted, period } from "../wording.js";

const PER_VIEW = 50;

const KINDS: Record<string, string> = {
  "broken-link": "Broken link",
  "broken-anchor": "Missing anchor",
  blocked: "Blocked",
  redirect: "Redirect chain",
  orphan: "No links to it",
  "mixed-content": "Mixed content",
  "insecure-form": "Insecure form",
};

function ProblemRow({ problem }: { problem: Problem }): VNode {
  const inFormWords = useFormWords();
  const { kind, severity, target, message, pages, places } = problem;
  return (
    <li>
      <div class="entry-head">
        <Badge tone={severity === "error" ? "bad" : "warn"}>{KINDS[kind] ?? kind}</Badge>
        {target && <UrlLink url={target} />}
      </div>
      <p>{inFormWords(message)}</p>
      <details open={pages === 1}>
        <summary>On {counted(pages, "page")}</summary>
        <ul class="plain-list">
          {places.map(({ page, line }) => (
            <li key={`${page} ${line}`}>
              <UrlLink url={page} /> {line !== undefined && <span class="muted">line {line}</span>}
            </li>
          ))}
          {pages > places.length && <li class="muted">and {count(pages - places.length)} more, in the CSV file</li>}
        </ul>
      </details>
    </li>
  );
}

function Problems({ findings: { summary, problems, truncated, asked } }: { findings: Findings }): VNode {
  const { name } = useStatus();
  const kind = parameter("kind");
  const offset = Number(parameter("offset")) || 0;
  const ofKind = (wanted?: string): Problem[] => problems.filter((problem) => !wanted || problem.kind === wanted);
  const chosen = ofKind(kind);
  const kinds = Object.entries({ "": "All", ...KINDS }).filter(([name]) => ofKind(name).length > 0);
  const unchecked = (outside: boolean): number =>
    summary.unchecked.reduce((sum, group) => sum + (group.outside === outside ? group.urls : 0), 0);
  return (
    <>
      <p class="muted">
        {asked && `Checked ${period(asked.from, asked.to)}. `}Read {counted(summary.pages, "page")} with{" "}
        {counted(summary.links, "link")}.
        {unchecked(false) > 0 && ` Not checked: ${counted(unchecked(false), "URL")} that the crawl has not fetched.`}
        {unchecked(true) > 0 && (
          <>
            {" "}
            To try the {counted(unchecked(true), "URL")} outside the crawl too, run{" "}
            <code>
              dragline check {name.startsWith("postgres") ? "--db" : "--dir"} {name}
            </code>
            .
          </>
        )}
      </p>
      {truncated && <Notice>These are the first {count(problems.length)} problems. The CSV file has them all.</Notice>}
      {problems.length === 0 ? (
        <Empty icon="check" title="No broken links">
          <p>Every link that the crawl has followed leads somewhere.</p>
        </Empty>
      ) : (
        <>
          <Choices
            name="kind"
            label="Kind"
            of={Object.fromEntries(kinds.map(([name, text]) => [name, `${text} · ${count(ofKind(name).length)}`]))}
          />
          <Card>
            <ul class="entries">
              {chosen.slice(offset, offset + PER_VIEW).map((problem, at) => (
                <ProblemRow key={`${kind} ${offset + at}`} problem={problem} />
              ))}
            </ul>
          </Card>
          <OffsetPager offset={offset} limit={PER_VIEW} hasMore={offset + PER_VIEW < chosen.length} />
        </>
      )}
    </>
  );
}

export function BrokenLinks(): VNode {
  const report = useReport<Findings>("/api/findings");
  return (
    <>
      <Heading title="Broken links" about="Links and anchors that lead nowhere, as the crawl found them.">
        <RecrawlButton all>Check again</RecrawlButton>
        <Download kind="findings">Download CSV</Download>
      </Heading>
      <Unchecked recrawl={useLastRecrawl()} />
      <When loaded={report}>
        {({ result, current, pagesRead }) =>
          // An outdated "No broken links" would be a false all-clear.
          result && (current || result.problems.length > 0) ? (
            <>
              {!current && <Notice>The crawl has gone on since this check. A newer one will follow.</Notice>}
              <Problems findings={result} />
            </>
          ) : (
            <Spinner>
              Checking the links… {pagesRead ? `${counted(pagesRead, "page")} read. ` : ""}
              {result && `None was broken in the ${counted(result.summary.pages, "page")} of the last check.`}
            </Spinner>
          )
        }
      </When>
    </>
  );
}
