import { type ComponentType, render, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { token } from "./api.js";
import { Empty, Notice, Spinner } from "./parts/feedback.js";
import { Icon, type IconName } from "./parts/icons.js";
import { Activity, Brand, SearchBox, SignIn, ThemeSwitch } from "./parts/shell.js";
import { followLinks, parameter, useAddress } from "./router.js";
import { StatusContext, useConnection, useStatus } from "./status.js";
import { BrokenLinks } from "./views/broken-links.js";
import { Changes } from "./views/changes.js";
import { Duplicates } from "./views/duplicates.js";
import { Exports } from "./views/exports.js";
import { Overview } from "./views/overview/overview.js";
import { PageView } from "./views/page/page.js";
import { Pages } from "./views/pages.js";
import { Search } from "./views/search.js";
import { Structure } from "./views/structure.js";
import { shortUrl } from "./wording.js";

/** Those with an icon are in the menu. */
const VIEWS: Record<string, { title: string; View: ComponentType; icon?: IconName }> = {
  "/": { title: "Overview", View: Overview, icon: "pulse" },
  "/search": { title: "Search", View: Search, icon: "search" },
  "/pages": { title: "Pages", View: Pages, icon: "list" },
  "/structure": { title: "Structure", View: Structure, icon: "tree" },
  "/links": { title: "Broken links", View: BrokenLinks, icon: "warning" },
  "/changes": { title: "Changes", View: Changes, icon: "clock" },
  "/duplicates": { title: "Duplicates", View: Duplicates, icon: "copies" },
  "/export": { title: "Export", View: Exports, icon: "download" },
  "/page": { title: "Page", View: PageView },
};

function Menu({ path }: { path: string }): VNode {
  const menu = useRef<HTMLElement>(null);
  useEffect(() => {
    // On a phone it scrolls sideways. `scrollIntoView` would also move the place where the Tab key starts.
    const current = menu.current!.querySelector<HTMLElement>("[aria-current]");
    if (current) menu.current!.scrollLeft = current.offsetLeft - (innerWidth - current.offsetWidth) / 2;
  }, [path]);
  return (
    <nav ref={menu} aria-label="Views">
      {Object.entries(VIEWS).map(
        ([address, { title, icon }]) =>
          icon && (
            <a key={address} href={address} aria-current={address === path ? "page" : undefined}>
              <Icon name={icon} />
              {title}
            </a>
          ),
      )}
    </nav>
  );
}

function CurrentView({ path }: { path: string }): VNode {
  const { lastRun } = useStatus();
  const view = VIEWS[path];
  if (view && (lastRun || path === "/")) return <view.View />;
  return (
    <Empty icon={view?.icon ?? "warning"} title={view ? "Nothing has been crawled yet" : "There is no such view"}>
      <p>{view ? "This view fills up as soon as the first pages are in." : "The address may be mistyped."}</p>
      <a class="button primary" href="/">
        {view ? "Start a crawl" : "Go to the overview"}
      </a>
    </Empty>
  );
}

function App(): VNode {
  const path = useAddress();
  const [attempt, setAttempt] = useState(0);
  const { status, error } = useConnection(attempt);
  const isFirst = useRef(true);
  const main = useRef<HTMLElement>(null);
  const subject = parameter("q") ?? shortUrl(parameter("url") ?? "");
  const title = [subject, VIEWS[path]?.title ?? "Not found", "dragline"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);
  useEffect(() => {
    // A keyboard or a screen reader goes on from the new view, not from the link that led to it.
    if (!isFirst.current && !document.activeElement?.matches("input")) main.current?.focus({ preventScroll: true });
    isFirst.current = false;
  }, [path]);

  if (error?.status === 401)
    return <SignIn wasRefused={token.get() !== null} onToken={() => setAttempt(attempt + 1)} />;
  const signOut = (): void => {
    token.forget();
    setAttempt(attempt + 1);
  };
  return (
    <StatusContext.Provider value={status}>
      <div class="shell">
        <a class="skip" href="#main">
          Skip to the content
        </a>
        <header class="side">
          <Brand />
          <Menu path={path} />
          <div class="side-tools">
            <ThemeSwitch />
            {token.get() && (
              <button type="button" class="quiet" onClick={signOut}>
                <Icon name="lock" />
                <span class="label">Sign out</span>
              </button>
            )}
          </div>
        </header>
        <div class="content">
          {status?.lastRun && path !== "/search" && (
            <div class="top">
              <SearchBox />
              {path !== "/" && <Activity />}
            </div>
          )}
          <main id="main" ref={main} tabIndex={-1}>
            {error && <Notice tone="bad">{error.message} Trying again…</Notice>}
            {status ? <CurrentView path={path} /> : !error && <Spinner>Connecting…</Spinner>}
          </main>
        </div>
      </div>
    </StatusContext.Provider>
  );
}

followLinks();
render(<App />, document.body);
