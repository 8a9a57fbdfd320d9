import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Status } from "../../server/api/schemas.js";
import { crawlId, token, withQuery } from "../api.js";
import { isVacant, useCatalog } from "../catalog.js";
import { here, navigate, parameter } from "../router.js";
import { useStatus } from "../status.js";
import { counted } from "../wording.js";
import { takeFocus } from "./controls.js";
import { Badge, Notice, type Tone } from "./feedback.js";
import { Icon, type IconName } from "./icons.js";

const THEMES = ["auto", "light", "dark"];

export function Brand(): VNode {
  return (
    <a class="brand" href="/">
      <img src="/icon.svg" alt="" width="28" height="28" />
      dragline
    </a>
  );
}

export function ThemeSwitch(): VNode {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "auto");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("theme", theme);
  }, [theme]);
  return (
    <button type="button" class="quiet" onClick={() => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]!)}>
      <Icon name="moon" />
      <span class="label">Theme: {theme}</span>
    </button>
  );
}

/** The slash key leads here from anywhere. */
export function SearchBox({ isMain = false }: { isMain?: boolean }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const query = (isMain && parameter("q")) || "";
  useLayoutEffect(() => {
    input.current!.value = query;
    if (isMain && !query) input.current!.focus();
  }, [query]);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).matches("input, select, textarea");
      if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.current!.select();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  const submit = (event: Event): void => {
    event.preventDefault();
    const q = input.current!.value;
    navigate(isMain ? here({ q }) : withQuery("/search", { q }));
  };
  return (
    <search class={isMain ? "search-box large" : "search-box"}>
      <form onSubmit={submit}>
        <Icon name="search" />
        <input ref={input} type="search" aria-label="Search the crawl" placeholder="Search the crawl" />
        {isMain ? (
          <button type="submit" class="primary">
            Search
          </button>
        ) : (
          <kbd title="The slash key leads here">/</kbd>
        )}
      </form>
    </search>
  );
}

type Standing = Pick<Status, "running" | "run" | "lastRun" | "workers" | "fetched" | "cut" | "outcome">;

function phaseOf({ running, run, lastRun, workers, fetched, cut, outcome }: Standing): [Tone, string] {
  if (run?.state === "stopping") return ["warn", "Stopping"];
  if (running) return ["info", run?.state === "running" && run.kind === "recrawl" ? "Recrawling" : "Crawling"];
  if (!lastRun) return ["plain", "Not started"];
  if (!lastRun.ending) return ["warn", workers ? "Waiting for a worker" : "Cut off"];
  const { faults = [], seeds = [], unrenewed = 0, unreachable = [] } = outcome ?? {};
  if (faults.length > 0) return ["bad", "Failed"];
  if (!["complete", "budget", "imported"].includes(lastRun.ending)) return ["warn", "Stopped"];
  if (fetched === 0) return ["bad", "Nothing fetched"];
  if (seeds.length + unrenewed + unreachable.length > 0) return ["warn", "Ended with errors"];
  return ["good", cut > 0 ? "Finished" : "Complete"];
}

export function Phase({ of }: { of: Standing }): VNode {
  const [tone, phase] = phaseOf(of);
  return (
    <Badge tone={tone}>
      <span class={of.running ? "dot beating" : "dot"} />
      {phase}
    </Badge>
  );
}

/** Another crawl is shown in the same view, if `path` is one that every crawl has. */
export function CrawlSwitch({ path }: { path: string }): VNode {
  const { crawls = [] } = useCatalog();
  const id = crawlId() ?? "";
  const listed = crawls.flatMap((crawl) => (isVacant(crawl) ? [] : [[crawl.id, crawl.name] as const]));
  const isListed = listed.some(([each]) => each === id);
  const link = (address: string, icon: IconName, label: string): VNode => (
    <a href={address} title={label} aria-current={address === location.pathname ? "page" : undefined}>
      <Icon name={icon} />
      <span class="label">{label}</span>
    </a>
  );
  return (
    <nav class="switcher" aria-label="Crawls">
      {link("/crawls", "layers", "All crawls")}
      {link("/new", "plus", "New crawl")}
      <select
        aria-label="Crawl in view"
        value={isListed ? id : ""}
        onChange={(event) => navigate(withQuery(path, { crawl: event.currentTarget.value }))}
      >
        {!isListed && <option value="">{listed.length > 0 ? "Choose a crawl" : "No crawl yet"}</option>}
        {listed.map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </nav>
  );
}

export function Activity(): VNode {
  const status = useStatus();
  return (
    <a class="activity" href="/">
      <span class="label">{counted(status.fetched, "URL")} fetched</span>
      <Phase of={status} />
    </a>
  );
}

export function SignIn({ wasRefused, onToken }: { wasRefused: boolean; onToken(): void }): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    token.set(String(new FormData(event.target as HTMLFormElement).get("token")).trim());
    onToken();
  };
  return (
    <main class="sign-in">
      <form class="card padded" onSubmit={submit}>
        <Brand />
        <h1>This server needs its token</h1>
        <p class="muted">
          It was started with <code>--token</code> or <code>DRAGLINE_TOKEN</code>. This browser keeps the token until
          you sign out.
        </p>
        <label class="field">
          Token
          <input
            ref={takeFocus}
            name="token"
            type="password"
            autocomplete="current-password"
            pattern="\s*[!-~]+\s*"
            required
          />
        </label>
        <button type="submit" class="primary">
          Sign in
        </button>
        {wasRefused && <Notice tone="bad">That is not this server's token.</Notice>}
      </form>
    </main>
  );
}
