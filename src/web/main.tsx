import { type ComponentType, render, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { CatalogItem } from "../server/api/catalog-schemas.js";
import type { Status } from "../server/api/schemas.js";
import { type ApiError, crawlId, post, token } from "./api.js";
import { CatalogContext, isVacant, useCatalog, useCatalogOfServer } from "./catalog.js";
import { guardSecondClicks } from "./parts/controls.js";
import { Empty, Notice, Spinner } from "./parts/feedback.js";
import { Icon, type IconName } from "./parts/icons.js";
import { Activity, Brand, CrawlSwitch, SearchBox, SignIn, ThemeSwitch } from "./parts/shell.js";
import { followLinks, navigate, parameter, useAddress } from "./router.js";
import { StatusContext, useConnection } from "./status.js";
import { BrokenLinks } from "./views/broken-links.js";
import { Changes } from "./views/changes.js";
import { Crawls } from "./views/crawls.js";
import { Duplicates } from "./views/duplicates.js";
import { Exports } from "./views/exports.js";
import { NewCrawl } from "./views/form/new-crawl.js";
import { CrawlSettings } from "./views/form/settings.js";
import { Overview } from "./views/overview/overview.js";
import { PageView } from "./views/page/page.js";
import { Pages } from "./views/pages.js";
import { Records } from "./views/records.js";
import { Screenshots } from "./views/screenshots.js";
import { Search } from "./views/search.js";
import { Structure } from "./views/structure.js";
import { shortUrl } from "./wording.js";

interface View {
  title: string;
  View: ComponentType;
  /** Those with one are in the menu. */
  icon?: IconName;
  /** By default, a view needs a crawl that has had a run. */
  needs?: "status" | "nothing";
}

const VIEWS: Record<string, View> = {
  "/": { title: "Overview", View: Overview, icon: "pulse", needs: "status" },
  "/search": { title: "Search", View: Search, icon: "search" },
  "/pages": { title: "Pages", View: Pages, icon: "list" },
  "/structure": { title: "Structure", View: Structure, icon: "tree" },
  "/links": { title: "Broken links", View: BrokenLinks, icon: "warning" },
  "/changes": { title: "Changes", View: Changes, icon: "clock" },
  "/duplicates": { title: "Duplicates", View: Duplicates, icon: "copies" },
  "/records": { title: "Records", View: Records, icon: "table" },
  "/screenshots": { title: "Screenshots", View: Screenshots, icon: "picture" },
  "/export": { title: "Export", View: Exports, icon: "download" },
  "/settings": { title: "Settings", View: CrawlSettings, icon: "sliders" },
  "/crawls": { title: "All crawls", View: Crawls, needs: "nothing" },
  "/new": { title: "New crawl", View: NewCrawl, needs: "nothing" },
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
    <nav ref={menu} class="menu" aria-label="Views">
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

function Missing({
  icon,
  title,
  text,
  link,
}: {
  icon: IconName;
  title: string;
  text: string;
  link: [string, string];
}): VNode {
  return (
    <Empty icon={icon} title={title}>
      <p>{text}</p>
      <a class="button primary" href={link[0]}>
        {link[1]}
      </a>
    </Empty>
  );
}

function CurrentView({ view, status, error }: { view?: View; status?: Status; error?: ApiError }): VNode | null {
  const { crawls } = useCatalog();
  if (!view)
    return (
      <Missing
        icon="warning"
        title="There is no such view"
        text="The address may be mistyped."
        link={["/", "Go to the overview"]}
      />
    );
  if (view.needs === "nothing") return <view.View />;
  if (error?.status === 404 && !crawls?.some(({ id }) => id === crawlId()))
    return (
      <Missing
        icon="warning"
        title="There is no such crawl"
        text="It may have been deleted."
        link={["/crawls", "See all crawls"]}
      />
    );
  if (!status || !crawlId()) return error ? null : <Spinner>Connecting…</Spinner>;
  if (status.lastRun || view.needs) return <view.View key={`${status.id} ${!status.lastRun}`} />;
  const text = "This view fills up as soon as the first pages are in.";
  return (
    <Missing
      icon={view.icon ?? "list"}
      title="Nothing has been crawled yet"
      text={text}
      link={["/", "Start a crawl"]}
    />
  );
}

/**
 * Puts a crawl into an address that lacks one: that of `--dir`, as for a request. The start page is the list instead
 * once there are others, and a view that needs no crawl gives the menu the first.
 */
function nameCrawl(crawls: CatalogItem[], view: View | undefined): void {
  const isKnown = crawls.some(({ id }) => id === crawlId());
  if (isKnown || (crawlId() && view?.needs !== "nothing")) return;
  const showsList = location.pathname === "/" && crawls.length > 1;
  const first = showsList || view?.needs === "nothing" ? crawls.find((crawl) => !isVacant(crawl)) : undefined;
  const query = new URLSearchParams(location.search);
  query.set("crawl", (first ?? crawls[0]!).id);
  navigate(`${showsList ? "/crawls" : location.pathname}?${query}${location.hash}`, true);
}

function App(): VNode {
  const path = useAddress();
  const view = Object.hasOwn(VIEWS, path) ? VIEWS[path] : undefined;
  const [attempt, setAttempt] = useState(0);
  const reconnect = (): void => setAttempt((last) => last + 1);
  const { status, error } = useConnection(attempt);
  const catalog = useCatalogOfServer(attempt, error?.status === 401);
  const isFirst = useRef(true);
  const main = useRef<HTMLElement>(null);
  const subject = parameter("q") ?? shortUrl(parameter("url") ?? "");
  const crawl = view?.needs === "nothing" ? undefined : catalog.crawls?.find(({ id }) => id === crawlId());
  const title = [subject, view?.title ?? "Not found", crawl?.seedCount && crawl.name, "dragline"]
    .filter(Boolean)
    .join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);
  useEffect(() => {
    if (catalog.crawls) nameCrawl(catalog.crawls, view);
  }, [catalog.crawls, path, crawlId()]);
  useEffect(() => {
    // A keyboard or a screen reader goes on from the new view, not from the link that led to it.
    if (!isFirst.current && !document.activeElement?.matches("input, textarea, select"))
      main.current?.focus({ preventScroll: true });
    isFirst.current = false;
  }, [path]);
  // Another tab has signed in or out.
  useEffect(() => addEventListener("storage", ({ key }) => (key ?? "token") === "token" && reconnect()), []);

  if (error?.status === 401) return <SignIn wasRefused={token.get() !== null} onToken={reconnect} />;
  // The token goes in any case, and a server that has stopped has no archive to close.
  const signOut = (): Promise<unknown> =>
    post("/api/sign-out")
      .catch(() => {})
      .finally(() => {
        token.forget();
        reconnect();
      });
  return (
    <CatalogContext.Provider value={catalog}>
      <StatusContext.Provider value={status}>
        <div class="shell">
          <a class="skip" href="#main">
            Skip to the content
          </a>
          <header class="side">
            <Brand />
            <CrawlSwitch path={view?.icon ? path : "/"} />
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
            {status?.lastRun && path !== "/search" && view?.needs !== "nothing" && (
              <div class="top">
                <SearchBox />
                {path !== "/" && <Activity />}
              </div>
            )}
            <main id="main" ref={main} tabIndex={-1}>
              {error && (view?.needs === "nothing" ? error.status === 0 : error.status !== 404) && (
                <div class="toast">
                  <Notice tone="bad">{error.message} Trying again…</Notice>
                </div>
              )}
              <CurrentView view={view} status={status} error={error} />
            </main>
          </div>
        </div>
      </StatusContext.Provider>
    </CatalogContext.Provider>
  );
}

guardSecondClicks();
followLinks();
render(<App />, document.body);
