import type { VNode } from "preact";
import type { Rates, Settings } from "../../../server/api/schemas.js";
import { post } from "../../api.js";
import { useCrawl } from "../../catalog.js";
import { useAction, useJson } from "../../loading.js";
import { ActionButton, ActionError } from "../../parts/controls.js";
import { When } from "../../parts/feedback.js";
import type { IconName } from "../../parts/icons.js";
import { Card, Heading } from "../../parts/layout.js";
import { Phase } from "../../parts/shell.js";
import { useStatus } from "../../status.js";
import { count, counted, duration, moment, pace, shortUrl, size } from "../../wording.js";
import { Welcome } from "../form/new-crawl.js";
import { scheduleInWords } from "../form/schedule.js";
import { RateChart, rateAt } from "./chart.js";
import { Panels } from "./panels.js";
import { RunNotices } from "./run-notices.js";

/** All four are always there, so that none comes to lie where another was pressed. */
function Controls({ hasSeeds }: { hasSeeds: boolean }): VNode {
  const { running, run, queued, fetched, lastRun, stoppedRefresh } = useStatus();
  const action = useAction();
  const button = (icon: IconName, label: string, isOn: boolean, path: string, body = {}, isMain = false): VNode => (
    <ActionButton
      icon={icon}
      isPrimary={isMain && isOn}
      isOff={action.isBusy || !isOn}
      onPress={() => action.run(() => post(path, body))}
    >
      {label}
    </ActionButton>
  );
  const isAtLimit = lastRun?.ending === "max-pages" || lastRun?.ending === "max-bytes";
  const canResume =
    !running && hasSeeds && (stoppedRefresh !== undefined || ((queued > 0 || !lastRun?.ending) && !isAtLimit));
  const [resuming, body] = stoppedRefresh ? ["/api/recrawls", { resume: true }] : ["/api/crawls", {}];
  const canRecrawl = !running && hasSeeds && fetched > 0;
  return (
    <>
      {button("stop", "Stop", run?.state === "running", "/api/stop", {}, true)}
      {button("play", "Resume", canResume, resuming, body, true)}
      {button("again", "Recrawl all", canRecrawl, "/api/recrawls")}
      {button("clock", "Recrawl due", canRecrawl, "/api/recrawls", { due: true })}
      <ActionError of={action} />
    </>
  );
}

function Figures(): VNode {
  const { fetched, queued, failed, skipped, duplicates, bytes } = useStatus();
  const figures = [
    ["Fetched", count(fetched), "/pages?state=fetched"],
    ["Queued", count(queued), "/pages?state=queued"],
    ["Failed", count(failed), "/pages?state=failed"],
    ["Skipped", count(skipped), "/pages?state=skipped"],
    ["Duplicates", count(duplicates), "/duplicates"],
    ["Downloaded", size(bytes), "/structure"],
  ];
  return (
    <div class="tiles figures">
      {figures.map(([label, figure, address]) => (
        <a key={label} class="card" href={address}>
          {label} <strong>{figure}</strong>
        </a>
      ))}
    </div>
  );
}

function Pace(): VNode | null {
  const { running, run } = useStatus();
  const renewal = { live: true, isProvisional: () => running };
  const samples = useJson<Rates>("/api/rates", {}, renewal).data?.samples;
  if (!samples || samples.length < 2) return null;
  const [first, last] = [samples[0]!, samples.at(-1)!];
  if (!running && last.visits === first.visits) return null;
  const open = run?.inFlight ? `, ${counted(run.inFlight, "request")} open` : "";
  const summary = running
    ? `${pace(rateAt(samples, samples.length - 1))}${open}`
    : `${counted(last.visits - first.visits, "visit")} in ${duration(last.at - first.at)}`;
  return (
    <Card title={running ? "This run" : "The last run"} aside={<span class="muted">{summary}</span>}>
      <RateChart samples={samples} />
    </Card>
  );
}

function Dashboard({ settings }: { settings: Settings }): VNode {
  const [status, crawl] = [useStatus(), useCrawl()];
  const { lastRun } = status;
  const { seeds, seedCount } = settings;
  const from = seedCount > 0 && `${shortUrl(seeds[0]!)}${seedCount > 1 ? ` and ${count(seedCount - 1)} more` : ""}`;
  const when = lastRun && (lastRun.endedAt ? `Ended ${moment(lastRun.endedAt)}` : `Began ${moment(lastRun.startedAt)}`);
  return (
    <>
      <div class="overview">
        <Heading title={crawl?.name ?? "Overview"}>
          <Controls hasSeeds={seedCount > 0} />
        </Heading>
        <p class="about">
          <Phase of={status} />
          <span>{when}</span>
          <a class="url" href="/settings">
            {from || "Add an address"}
          </a>
          {crawl?.schedule && (
            <span class={crawl.schedule.error ? "schedule alarming" : "schedule"}>
              {scheduleInWords(crawl.schedule)}
            </span>
          )}
        </p>
      </div>
      <Figures />
      <RunNotices seeds={seeds} />
      <Pace />
      <Panels />
    </>
  );
}

export function Overview(): VNode {
  const { id, lastRun } = useStatus();
  const loaded = useJson<Settings>("/api/settings");
  return (
    <When loaded={loaded}>
      {(settings) =>
        lastRun ? <Dashboard settings={settings} /> : <Welcome title="Crawl a site" terms={settings} into={id} />
      }
    </When>
  );
}
