import type { VNode } from "preact";
import type { Branch, Survey } from "../../server/api/schemas.js";
import { type Query, withQuery } from "../api.js";
import { useReport } from "../loading.js";
import { Empty, Notice, Spinner, When } from "../parts/feedback.js";
import { Card, Heading } from "../parts/layout.js";
import { Bars, BranchTable, listAddress } from "../parts/lists.js";
import { parameter } from "../router.js";
import { counted, depthName, shortUrl, TYPES } from "../wording.js";
import { FolderMap } from "./folder-map.js";

const MAX_ROWS = 100;
/** The survey counts all that are deeper with this one. */
const LAST_DEPTH = 10;

const folderAddress = (path: string[]): string => withQuery("/structure", { at: path.join("/") });

type Focus = Pick<Branch, "urls" | "direct" | "children" | "statuses" | "types" | "depths">;

/** The branch that the address names. Without one, it is the first that forks. */
function focusOf(survey: Survey): { path: string[]; branch: Focus } {
  const wanted = parameter("at")?.split("/");
  const path: string[] = [];
  let branch: Focus = { ...survey, direct: 0, children: survey.hosts };
  for (;;) {
    const [first] = branch.children;
    const only = first?.urls === branch.urls ? first : undefined;
    const next = wanted ? branch.children.find(({ name }) => name === wanted[path.length]) : only;
    if (!next) return { path, branch };
    path.push(next.name);
    branch = next;
  }
}

function Distributions({ path, branch: { depths, types, statuses } }: { path: string[]; branch: Focus }): VNode {
  const listOf = (filter: Query): string => listAddress(path, { state: "fetched", ...filter });
  const byDepth = depths.map((value, depth) => {
    const maxDepth = depth < LAST_DEPTH ? depth : undefined;
    return { label: depthName(depth, maxDepth), value, href: listOf({ minDepth: depth, maxDepth }) };
  });
  return (
    <div class="tiles thirds">
      <Card title="Links from the start">
        <Bars bars={byDepth.filter(({ value }) => value > 0)} />
      </Card>
      <Card title="Kinds of content">
        <Bars
          bars={Object.entries(types)
            .sort(([, a], [, b]) => b - a)
            .map(([type, value]) => ({
              label: TYPES[type as keyof typeof TYPES] ?? "Other",
              value,
              href: listOf({ type, status: "2xx" }),
            }))}
        />
      </Card>
      <Card title="Answers">
        <Bars
          bars={Object.entries(statuses).map(([status, value]) => ({
            label: `HTTP ${status}`,
            value,
            href: listOf({ status }),
            tone: +status >= 400 ? "bad" : +status >= 300 ? "warn" : "good",
          }))}
        />
      </Card>
    </div>
  );
}

function Folders({ survey }: { survey: Survey }): VNode {
  const { path, branch } = focusOf(survey);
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
          <a href={listAddress(path)}>List its {counted(branch.urls, "URL")}</a>
        </header>
        <FolderMap path={path} branch={branch} addressOf={folderAddress} />
      </section>
      {branch.depths.length > 0 && <Distributions path={path} branch={branch} />}
      {branch.children.length > 0 && (
        <Card>
          <BranchTable
            path={path}
            branches={branch.children.slice(0, MAX_ROWS)}
            addressOf={(child) => folderAddress([...path, child.name])}
          />
          {branch.children.length > MAX_ROWS && <p class="none">These are the {MAX_ROWS} largest.</p>}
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
