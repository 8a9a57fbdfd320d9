import type { VNode } from "preact";
import type { ExportKind } from "../../server/api/requests.js";
import type { Settings } from "../../server/api/schemas.js";
import type { Query } from "../api.js";
import { useJson } from "../loading.js";
import { Download } from "../parts/controls.js";
import { Notice } from "../parts/feedback.js";
import { Choices, Heading } from "../parts/layout.js";
import { parameter } from "../router.js";
import { useStatus } from "../status.js";

const EXPORTS: { kind: ExportKind; title: string; about: string; files: Record<string, Query> }[] = [
  {
    kind: "markdown",
    title: "Markdown",
    about: "A file for each page, with its main content and without its menus, and an llms.txt.",
    files: { "ZIP file": {} },
  },
  {
    kind: "jsonl",
    title: "JSON Lines",
    about: "Text, Markdown and metadata for programs. Chunks of up to 2,000 characters suit a retrieval system.",
    files: { "Whole pages": {}, Chunks: { chunk: 2000 } },
  },
  {
    kind: "csv",
    title: "Spreadsheet",
    about: "A row for each page, with its title and text.",
    files: { "CSV file": {} },
  },
  {
    kind: "records",
    title: "Records",
    about: "A row for each item of a list, and for each product, article, event, job or recipe.",
    files: { "CSV file": {}, "JSON Lines file": { format: "jsonl" } },
  },
  {
    kind: "mirror",
    title: "Offline copy",
    about: "The site as files that link to one another. Unpack it, and open it in any browser.",
    files: { "ZIP file": {} },
  },
  {
    kind: "wacz",
    title: "Web archive",
    about: "Every response as it came, for replay tools such as ReplayWeb.page.",
    files: { "WACZ file": {} },
  },
  {
    kind: "sitemap",
    title: "Sitemap",
    about: "The pages of the first seed's host that a search engine should list.",
    files: { "XML file": {} },
  },
  {
    kind: "graph",
    title: "Link graph",
    about: "Every link, from page to page, for Gephi, Graphviz or a database.",
    files: { "CSV file": {}, "DOT file": { format: "dot" } },
  },
  {
    kind: "findings",
    title: "Broken links",
    about: "Each broken link and anchor, with the pages and lines that hold it.",
    files: { "CSV file": {} },
  },
];

const WITH_TEXT = new Set<ExportKind>(["markdown", "jsonl", "csv", "records", "sitemap"]);

export function Exports(): VNode {
  const { running } = useStatus();
  const settings = useJson<Settings>("/api/settings").data;
  const includeNoindex = parameter("noindex");
  return (
    <>
      <Heading title="Export" about="Take the crawl with you. A large one needs a while before its download begins." />
      {running && <Notice>The crawl is going on, so an export holds only what has been fetched so far.</Notice>}
      <Choices name="noindex" label="Pages marked noindex" of={{ "": "As in search", true: "With noindex pages" }} />
      <div class="tiles exports">
        {EXPORTS.map(({ kind, title, about, files }) => (
          <section key={kind} class="card padded" aria-label={title}>
            <h2>{title}</h2>
            <p class="muted">
              {about}
              {(kind === "mirror" || kind === "wacz") &&
                settings?.options.assets === false &&
                " This crawl was made without images and styles."}
            </p>
            <div class="actions">
              {Object.entries(files).map(([label, query]) => (
                <Download key={label} kind={kind} query={WITH_TEXT.has(kind) ? { ...query, includeNoindex } : query}>
                  {label}
                </Download>
              ))}
            </div>
          </section>
        ))}
      </div>
    </>
  );
}
