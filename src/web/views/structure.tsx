import type { VNode } from "preact";
import type { Branch, Survey } from "../../server/api/schemas.js";
import { withQuery } from "../api.js";
import { useReport } from "../loading.js";
import { Empty, Notice, Spinner, When } from "../parts/feedback.js";
import { Card, Heading } from "../parts/layout.js";
import { Bars, BranchTable } from "../parts/lists.js";
import { parameter } from "../router.js";
import { count, shortUrl, TYPES } from "../wording.js";
import { FolderMap } from "./folder-map.js";

const MAX_ROWS = 100;

const folderAddress = (path: string[]): string => withQuery("/structure", { at: path.join("/") });

/** The branch that the address names. Without one, it is the first that forks. */
function focusOf(hosts: Branch[]): { path: string[]; branch: Pick<Branch, "urls" | "children"> } {
  const wanted = parameter("at")?.split("/");
  const path: string[] = [];
  let branch = { urls: hosts.reduce((sum, { urls }) => sum + urls, 0), children: hosts };
  for (;;) {
    const [first] = branch.children;
    const only = first?.urls === branch.urls ? first : undefined;
    const next = wanted ? branch.children.find(({ name }) => name === wanted[path.length]) : only;
    if (!next) return { path, branch };
    path.push(next.name);
    branch = next;
  }
}

function Distributions({ survey: { depths, types, statuses } }: { survey: Survey }): VNode {
  const depthName = (depth: number): string =>
    depth === 0 ? "Start" : depth === depths.length - 1 ? `${depth} or more` : `${depth} away`;
  return (
    <div class="tiles thirds">
      <Card title="Links from the start">
        <Bars
          bars={depths
            .slice(0, depths.findLastIndex(Boolean) + 1)
            .map((value, depth) => ({ label: depthName(depth), value }))}
        />
      </Card>
      <Card title="Kinds of content">
        <Bars
          bars={Object.entries(types)
            .sort(([, a], [, b]) => b - a)
            .map(([type, value]) =>
              type === "other"
                ? { label: "Other", value }
                : { label: TYPES[type as keyof typeof TYPES], value, href: withQuery("/pages", { type }) },
            )}
        />
      </Card>
      <Card title="Answers">
        <Bars
          bars={Object.entries(statuses).map(([status, value]) => ({
            label: `HTTP ${status}`,
            value,
            tone: +status >= 400 ? "bad" : +status >= 300 ? "warn" : "good",
          }))}
        />
      </Card>
    </div>
  );
}

function Folders({ survey }: { survey: Survey }): VNode {
  const { path, branch } = focusOf(survey.hosts);
  const pagesAddress = (of: string[]): string => withQuery("/pages", { text: of[0] && `//${of.join("/")}/` });
  const addressOf = (of: string[], { children }: Branch): string => (children[0] ? folderAddress : pagesAddress)(of);
  return (
    <>
      {!survey.exact && <Notice>This crawl has so many folders that the counts of small ones may be too low.</Notice>}
      <section class="card">
        <header>
          <nav class="crumbs" aria-label="Folder">
            {(survey.hosts.length > 1 || path.length === 0) && <a href="/structure">All hosts</a>}
            {path.map((name, at) => (
              <a key={at} href={folderAddress(path.slice(0, at + 1))}>
                {shortUrl(name)}
              </a>
            ))}
          </nav>
          <a href={pagesAddress(path)}>List its pages ({count(branch.urls)})</a>
        </header>
        <FolderMap path={path} branch={branch} addressOf={addressOf} pagesAddress={pagesAddress} />
      </section>
      <Distributions survey={survey} />
      {branch.children.length > 0 && (
        <Card>
          <BranchTable
            kind={path.length === 0 ? "Host" : "Folder"}
            branches={branch.children.slice(0, MAX_ROWS)}
            addressOf={(child) => addressOf([...path, child.name], child)}
          />
        </Card>
      )}
    </>
  );
}

export function Structure(): VNode {
  const report = useReport<Survey>("/api/survey");
  return (
    <>
      <Heading
        title="Structure"
        about="Each box is a folder, as large as its share of the URLs. Choose one to go inside."
      />
      <When loaded={report}>
        {({ result }) => {
          if (!result) return <Spinner>Counting the folders…</Spinner>;
          return result.hosts[0] ? <Folders survey={result} /> : <Empty icon="tree" title="No page has been fetched" />;
        }}
      </When>
    </>
  );
}
