import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Rates, Settings } from "../../../server/api/schemas.js";
import { post } from "../../api.js";
import { type Action, useAction, useJson } from "../../loading.js";
import { ActionButton } from "../../parts/controls.js";
import { Notice, When } from "../../parts/feedback.js";
import { Icon, type IconName } from "../../parts/icons.js";
import { Card, Heading } from "../../parts/layout.js";
import { Phase } from "../../parts/shell.js";
import { useStatus } from "../../status.js";
import { count, counted, duration, moment, pace, shortUrl, size } from "../../wording.js";
import { RateChart, rateAt } from "./chart.js";
import { CrawlForm } from "./crawl-form.js";
import { Panels } from "./panels.js";
import { RunNotices } from "./run-notices.js";

function Welcome({ settings }: { settings: Settings }): VNode {
  const { name } = useStatus();
  return (
    <div class="welcome">
      <h1>Crawl a site</h1>
      <RunNotices />
      <p class="muted">
        dragline follows its links politely and keeps every page. Then you can search it, check its links, see what
        changes, and export it.
      </p>
      <CrawlForm settings={settings} />
      <p class="muted small">
        It obeys robots.txt, and you can stop and resume at any time. The crawl is kept in <code>{name}</code>.
      </p>
    </div>
  );
}

function Controls({ action }: { action: Action }): VNode {
  const { running, run, queued, fetched, lastRun } = useStatus();
  const button = (icon: IconName, label: string, path: string, body = {}, isPrimary = false): VNode => (
    <ActionButton
      icon={icon}
      isPrimary={isPrimary}
      isOff={action.isBusy || (running && run?.state !== "running")}
      onPress={() => action.run(() => post(path, body))}
    >
      {label}
    </ActionButton>
  );
  const canResume = (queued > 0 || !lastRun?.ending) && lastRun?.ending !== "max-pages";
  const [resume, lifted] =
    lastRun?.ending === "max-bytes" ? ["Resume without the limit", { maxBytes: null }] : ["Resume", {}];
  const canRecrawl = !running && fetched > 0;
  // Stop and Resume are one element, so the focus stays on it.
  return (
    <>
      {running
        ? button("stop", "Stop", "/api/stop", {}, true)
        : canResume && button("play", resume, "/api/crawls", lifted, true)}
      {canRecrawl && button("again", "Recrawl all", "/api/recrawls")}
      {canRecrawl && button("clock", "Recrawl due", "/api/recrawls", { due: true })}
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
  const { running, run, lastRun, fetched } = useStatus();
  const [wantsForm, setShowsForm] = useState<boolean>();
  // After a mistyped address, the next step is to type another.
  const showsForm = !running && (wantsForm ?? (fetched === 0 || Boolean(run?.outcome?.seeds[0])));
  const action = useAction();
  const { seeds, seedCount } = settings;
  const title = `${shortUrl(seeds[0]!)}${seedCount > 1 ? ` and ${count(seedCount - 1)} more` : ""}`;
  const when = lastRun && (lastRun.endedAt ? `Ended ${moment(lastRun.endedAt)}` : `Began ${moment(lastRun.startedAt)}`);
  const about = (
    <>
      <Phase /> {when}
    </>
  );
  return (
    <>
      <Heading title={title} about={about}>
        <Controls action={action} />
        <button type="button" aria-expanded={showsForm} disabled={running} onClick={() => setShowsForm(!showsForm)}>
          <Icon name="sliders" />
          Options
        </button>
      </Heading>
      {action.error && <Notice tone="bad">{action.error}</Notice>}
      <RunNotices />
      {showsForm && <CrawlForm settings={settings} onStarted={() => setShowsForm(undefined)} />}
      <Figures />
      <Pace />
      <Panels />
    </>
  );
}

export function Overview(): VNode {
  return (
    <When loaded={useJson<Settings>("/api/settings")}>
      {(settings) => (settings.seedCount > 0 ? <Dashboard settings={settings} /> : <Welcome settings={settings} />)}
    </When>
  );
}
