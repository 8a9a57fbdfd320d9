// What Word, Excel and PowerPoint files share: parts that refer to each other, charts, diagrams and formats of numbers.
import { format, isDateFormat } from "numfmt";
import { type Package, resolvePart, Xml } from "./package.js";
import { BULLET, type Item, lacksSign, paragraphOf } from "./writer.js";

interface Relation {
  /** The last word of its type, such as "styles". */
  kind: string;
  /** The name of a part, or a URL. */
  target: string;
  isExternal: boolean;
}

/** What a part refers to. */
export class Relations {
  readonly #package: Package;
  readonly #byId: Map<string | undefined, Relation>;
  readonly #drawings = new Map<string | undefined, Item[]>();

  private constructor(files: Package, byId: Map<string | undefined, Relation>) {
    this.#package = files;
    this.#byId = byId;
  }

  /** Those of the package itself are those of the part "". */
  static async of(files: Package, part: string): Promise<Relations> {
    const listed = await files.xml(part.replace(/[^/]*$/, "_rels/$&.rels"));
    const relations = listed.children.map((each): [string | undefined, Relation] => {
      const [target = "", isExternal] = [each.get("Target"), each.get("TargetMode") === "External"];
      const kind = each.get("Type")?.split("/").at(-1) ?? "";
      return [each.get("Id"), { kind, target: isExternal ? target : resolvePart(target, part), isExternal }];
    });
    return new Relations(files, new Map(relations));
  }

  /** The name of the first part of a kind, or "". */
  first(kind: string): string {
    return [...this.#byId.values()].find((relation) => relation.kind === kind && !relation.isExternal)?.target ?? "";
  }

  /** The name of the part that an element refers to, or "". */
  part(element: Xml): string {
    return this.#byId.get(element.get(":id"))?.target ?? "";
  }

  url(element: Xml): string | undefined {
    const relation = this.#byId.get(element.get(":id"));
    return relation?.isExternal ? relation.target : undefined;
  }

  /** Reads the parts that `drawn` needs. */
  async withDrawings(): Promise<this> {
    for (const [id, { kind, target }] of this.#byId) {
      if (kind === "chart") this.#drawings.set(id, chartOf(await this.#package.xml(target)));
      if (kind === "diagramData") this.#drawings.set(id, diagramOf(await this.#package.xml(target)));
    }
    return this;
  }

  /** The words and numbers of the chart or the diagram in a `graphicData` element. */
  drawn(graphic: Xml): Item[] {
    return this.#drawings.get(graphic.at("chart").get(":id") ?? graphic.at("relIds").get("dm")) ?? [];
  }
}

function drawnText(element: Xml): string {
  return element
    .find("p")
    .map((paragraph) =>
      paragraph
        .find("t")
        .map(({ text }) => text)
        .join(""),
    )
    .join(" ");
}

function diagramOf(diagram: Xml): Item[] {
  return diagram.at("ptLst").children.map((point) => ({ ...paragraphOf(drawnText(point)), depth: 0, label: BULLET }));
}

/** A chart keeps the values that it shows. They become a table, with a column for each series. */
function chartOf(root: Xml): Item[] {
  const chart = root.at("chart");
  const rows = new Map<number, Map<number, Item[]>>([[-1, new Map()]]);
  let [column, lastLabels] = [0, ""];
  const addColumn = (heading: string, data: Xml): void => {
    const code = data.find("formatCode")[0]?.text;
    rows.get(-1)!.set(column, [paragraphOf(heading)]);
    for (const point of (data.find("lvl")[0] ?? data).find("pt")) {
      const [row = 0, value] = [point.number("idx"), point.at("v").text];
      const shown = code ? shownNumber(value, code, root.at("date1904").get("val") === "1") : value;
      rows.set(row, (rows.get(row) ?? new Map()).set(column, [paragraphOf(shown)]));
    }
    column++;
  };
  for (const series of chart.find("ser")) {
    const part = (...names: string[]): Xml => series.children.find(({ name }) => names.includes(name)) ?? Xml.NONE;
    const labels = part("cat", "xVal")
      .find("v")
      .map(({ text }) => text)
      .join();
    if (column === 0 || labels !== lastLabels) addColumn(column === 0 ? "Chart" : "", part("cat", "xVal"));
    addColumn(series.at("tx").find("v")[0]?.text ?? `Series ${column}`, part("val", "yVal"));
    lastLabels = labels;
  }
  return [
    paragraphOf(drawnText(chart.at("title"))),
    { rows: [...rows].sort((a, b) => a[0] - b[0]).map(([, row]) => row) },
  ];
}

/** The days between the two starts of a workbook's calendar. */
const DAYS_TO_1904 = 1462;
/** A date that is written as the reader's own system writes it. */
const LOCAL_DATE = /^\[\$-(?:f800|x-sysdate)\]/i;

/** A stored number as its format shows it. */
export function shownNumber(stored: string, code: string, from1904: boolean): string {
  const value = Number(stored);
  if (stored === "" || !Number.isFinite(value)) return stored;
  // A narrow column would round it. All fifteen digits that a spreadsheet keeps are shown here.
  const general = String(Number(value.toPrecision(15)));
  if (/^(?:general|@)?$/i.test(code)) return general;
  try {
    const isShifted = from1904 && isDateFormat(code) && !/\[[hms]+\]/i.test(code);
    const shown = format(LOCAL_DATE.test(code) ? "yyyy-mm-dd" : code, isShifted ? value + DAYS_TO_1904 : value).trim();
    return lacksSign(shown, value) ? `-${shown}` : shown;
  } catch {
    return general;
  }
}
