import type { VNode } from "preact";
import { partsOf, withQuery } from "../api.js";
import { useLoad } from "../loading.js";
import { Download } from "../parts/controls.js";
import { chosen, ExportFilters, type FilterName, PAGE_FILTERS } from "../parts/export-filters.js";
import { Empty, When } from "../parts/feedback.js";
import { Card, Heading } from "../parts/layout.js";
import { UrlLink } from "../parts/pages.js";
import { counted, isWebUrl } from "../wording.js";

interface Row {
  url: string;
  type: string;
  fields: Record<string, string>;
}

const ROWS_SHOWN = 100;
const COMMON: FilterName[] = ["type", "include", "exclude"];
const MORE: FilterName[] = ["each", "select", ...PAGE_FILTERS.filter((name) => !COMMON.includes(name))];

/** The beginning of the export itself, and one row more if there is one. */
async function firstRows(address: string, signal: AbortSignal): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const line of partsOf(address, "\n", signal)) if (rows.push(JSON.parse(line)) > ROWS_SHOWN) break;
  return rows;
}

function Cell({ text = "" }: { text?: string }): VNode {
  return <td title={text}>{isWebUrl(text) && !/\s/.test(text) ? <UrlLink url={text} /> : <bdi>{text}</bdi>}</td>;
}

function Sheet({ rows }: { rows: Row[] }): VNode {
  const shown = rows.slice(0, ROWS_SHOWN).map((row) => ({ ...row, fields: new Map(Object.entries(row.fields)) }));
  const names = [...new Set(shown.flatMap(({ fields }) => [...fields.keys()]))];
  const title =
    rows.length > ROWS_SHOWN ? `The first ${ROWS_SHOWN} records. A download has all` : counted(rows.length, "record");
  return (
    <Card title={title}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <section class="sheet" aria-label="Records" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {[...names, "type", "page"].map((name, at) => (
                <th key={at}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ fields, type, url }, row) => (
              <tr key={row}>
                {[...names.map((name) => fields.get(name)), type, url].map((text, at) => (
                  <Cell key={at} text={text} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
    </Card>
  );
}

export function Records(): VNode {
  const query = chosen([...COMMON, ...MORE]);
  const address = withQuery("/api/exports/records", { ...query, format: "jsonl" });
  const loaded = useLoad(address, (signal) => firstRows(address, signal), {});
  const none = (
    <Empty icon="table" title="No records were found">
      <p>Widen the filters, or point the records out with CSS selectors under “More choices”.</p>
    </Empty>
  );
  return (
    <>
      <Heading
        title="Records"
        about="A row for each item of a list, and for each product, article, event, job or recipe."
      >
        <Download kind="records" query={{ ...query, format: "csv" }}>
          CSV file
        </Download>
        <Download kind="records" query={{ ...query, format: "jsonl" }}>
          JSON Lines file
        </Download>
      </Heading>
      <ExportFilters common={COMMON} more={MORE} />
      <When loaded={loaded}>{(rows) => (rows.length > 0 ? <Sheet rows={rows} /> : none)}</When>
    </>
  );
}
