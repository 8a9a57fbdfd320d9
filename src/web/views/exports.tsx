import type { VNode } from "preact";
import type { ExportKind } from "../../server/api/requests.js";
import type { Settings } from "../../server/api/schemas.js";
import type { Query } from "../api.js";
import { useJson } from "../loading.js";
import { Download } from "../parts/controls.js";
import { chosen, ExportFilters, type FilterName, PAGE_FILTERS } from "../parts/export-filters.js";
import { Heading } from "../parts/layout.js";
import { parameter } from "../router.js";

interface Offer {
  kind: ExportKind;
  title: string;
  about: string;
  filters: FilterName[];
  files: Record<string, Query>;
}

const WITH_FIELDS: FilterName[] = [...PAGE_FILTERS, "select"];

const EXPORTS: Offer[] = [
  {
    kind: "markdown",
    title: "Markdown",
    about: "A file for each page, with its main content and without its menus, and an llms.txt.",
    filters: WITH_FIELDS,
    files: { "ZIP file": {} },
  },
  {
    kind: "jsonl",
    title: "JSON Lines",
    about: "Text, Markdown and metadata for programs. Chunks suit a retrieval system.",
    filters: WITH_FIELDS,
    files: { "Whole pages": {}, Chunks: { chunk: 2000 } },
  },
  {
    kind: "csv",
    title: "Spreadsheet",
    about: "A row for each page, with its title and text. A text too long for Excel is cut, and says so.",
    filters: WITH_FIELDS,
    files: { "CSV file": {}, "In chunks": { chunk: 2000 } },
  },
  {
    kind: "records",
    title: "Records",
    about: "A row for each item of a list, and for each product, article, event, job or recipe.",
    filters: WITH_FIELDS,
    files: { "CSV file": { format: "csv" }, "JSON Lines file": { format: "jsonl" } },
  },
  {
    kind: "mirror",
    title: "Offline copy",
    about: "The site as files that link to one another. Unpack it, and open it in any browser.",
    filters: [],
    files: { "ZIP file": {} },
  },
  {
    kind: "wacz",
    title: "Web archive",
    about: "Every response as it came, for replay tools such as ReplayWeb.page.",
    filters: [],
    files: { "WACZ file": {} },
  },
  {
    kind: "sitemap",
    title: "Sitemap",
    about: "The pages of the first seed's host that a search engine should list.",
    filters: [...PAGE_FILTERS, "host", "base"],
    files: { "XML file": {} },
  },
  {
    kind: "graph",
    title: "Link graph",
    about: "Every link, from page to page, for Gephi, Graphviz or a database.",
    filters: [],
    files: { "CSV file": { format: "csv" }, "DOT file": { format: "dot" } },
  },
  {
    kind: "findings",
    title: "Broken links",
    about: "Each broken link and anchor, with the pages and lines that hold it.",
    filters: [],
    files: { "CSV file": {} },
  },
];

export function Exports(): VNode {
  const settings = useJson<Settings>("/api/settings").data;
  const queryOf = (filters: FilterName[], file: Query): Query => ({
    ...chosen(filters),
    ...file,
    ...(file.chunk && { chunk: parameter("chunk") ?? file.chunk }),
  });
  const isFiltered = ({ filters }: Offer): boolean => filters.length > 0;
  const tile = ({ kind, title, about, filters, files }: Offer): VNode => (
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
          <Download key={label} kind={kind} query={queryOf(filters, query)}>
            {label}
          </Download>
        ))}
      </div>
    </section>
  );
  return (
    <>
      <Heading
        title="Export"
        about="All that has been fetched so far. A large crawl needs a while before its download begins."
      />
      <ExportFilters
        common={PAGE_FILTERS.slice(0, 3)}
        more={[...PAGE_FILTERS.slice(3), "select", "chunk", "host", "base"]}
      />
      <div class="tiles exports">{EXPORTS.filter(isFiltered).map(tile)}</div>
      <h2 class="subheading">The whole crawl, without the filters</h2>
      <div class="tiles exports">{EXPORTS.filter((offer) => !isFiltered(offer)).map(tile)}</div>
    </>
  );
}
