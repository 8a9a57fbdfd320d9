import { Relations, shownNumber } from "./ooxml.js";
import { byAttribute, type Package, type Xml } from "./package.js";
import { type Item, paragraphOf, type Reading, type Run, type Table } from "./writer.js";

const DATE = "yyyy-mm-dd";
/** The formats that a workbook need not define (ECMA-376, 18.8.30). Where the reader's country decides, ISO 8601 does here. */
const BUILT_IN: Record<string, string> = {
  ...{ 1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??" },
  ...{ 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss" },
  ...{
    22: `${DATE} hh:mm`,
    32: "h:mm",
    33: "h:mm:ss",
    34: "h:mm",
    35: "h:mm:ss",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
  },
  ...{ 37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)", 48: "##0.0E+0" },
  ...Object.fromEntries([14, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58].map((id) => [id, DATE])),
};

/** What the cells of a workbook refer to. */
interface Shared {
  strings: Run[][];
  /** By the number of a cell's style. */
  styles: { code: string; struck: boolean }[];
  from1904: boolean;
}

/** A string, without the readings that Japanese text may carry beside it. */
function runsOf(string: Xml): Run[] {
  return [string, ...string.all("r")].map((run) => {
    const position = run.at("rPr", "vertAlign").get("val");
    const text = run
      .at("t")
      .text.replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
    const shift = position === "superscript" ? "raised" : position === "subscript" ? "lowered" : undefined;
    return { text, shift, struck: isStruck(run.at("rPr")) };
  });
}

function isStruck(font: Xml | undefined): boolean {
  return !!font?.at("strike").exists && !/^(?:0|false)$/.test(font.at("strike").get("val") ?? "");
}

function stylesOf(sheet: Xml): Shared["styles"] {
  const [defined, fonts] = [byAttribute(sheet.at("numFmts").children, "numFmtId"), sheet.at("fonts").children];
  return sheet.at("cellXfs").children.map((style) => {
    const id = style.get("numFmtId") ?? "0";
    return {
      code: defined.get(id)?.get("formatCode") ?? BUILT_IN[Number(id)] ?? "",
      struck: isStruck(fonts[style.number("fontId") ?? 0]),
    };
  });
}

function shownIn(cell: Xml, { strings, styles, from1904 }: Shared): Run[] {
  const [type, value, formula] = [cell.get("t") ?? "n", cell.at("v").text, cell.at("f").text];
  if (type === "inlineStr") return runsOf(cell.at("is"));
  // A program that is no spreadsheet writes a formula without working it out.
  if (value === "") return formula && type !== "str" ? [{ text: `=${formula}`, code: true }] : [];
  if (type === "s") return strings[Number(value)] ?? [];
  if (type === "b") return [{ text: value === "1" ? "TRUE" : "FALSE" }];
  return [{ text: type === "n" ? shownNumber(value, styles[cell.number("s") ?? 0]?.code ?? "", from1904) : value }];
}

/** The column and the row of a reference such as AB12, each from 1. */
function placeOf(reference: string | undefined): [column: number, row: number] | undefined {
  const [, letters, row] = /^([A-Z]{1,3})(\d+)/.exec(reference ?? "") ?? [];
  return letters
    ? [[...letters].reduce((column, letter) => 26 * column + letter.charCodeAt(0) - 64, 0), Number(row)]
    : undefined;
}

function tableOf(sheet: Xml, shared: Shared, relations: Relations): Table {
  const links = new Map(
    sheet.at("hyperlinks").children.map((link) => [link.get("ref")?.split(":")[0], relations.url(link)]),
  );
  const rows = new Map<number, Map<number, Item[]>>();
  let number = 0;
  for (const row of sheet.at("sheetData").all("row")) {
    number = row.number("r") ?? number + 1;
    let column = 0;
    for (const cell of row.all("c")) {
      column = placeOf(cell.get("r"))?.[0] ?? column + 1;
      const link = links.get(cell.get("r")) ?? /^HYPERLINK\("([^"]+)"[,)]/i.exec(cell.at("f").text)?.[1];
      const struck = shared.styles[cell.number("s") ?? 0]?.struck;
      const value = shownIn(cell, shared);
      const runs = link || struck ? value.map((run) => ({ ...run, link, struck: struck || run.struck })) : value;
      if (runs.length > 0) rows.set(number, (rows.get(number) ?? new Map()).set(column, [{ runs }]));
    }
  }
  for (const merge of sheet.at("mergeCells").children) {
    const [first, last] = (merge.get("ref") ?? "").split(":").map(placeOf);
    if (first && last) clearCovered(rows, first, last, number);
  }
  return { rows: [...rows.values()] };
}

/** A cell that a merged one covers may keep a value that nobody sees. */
function clearCovered(
  rows: Map<number, Map<number, Item[]>>,
  [left, top]: number[],
  [right, bottom]: number[],
  lastRow: number,
): void {
  for (let number = top!; number <= Math.min(bottom!, lastRow); number++) {
    for (const column of rows.get(number)?.keys() ?? [])
      if (column >= left! && column <= right! && (column > left! || number > top!)) rows.get(number)!.delete(column);
  }
}

export async function readWorkbook(files: Package, main: string, relations: Relations): Promise<Reading> {
  const workbook = await files.required(main);
  const shared = {
    styles: stylesOf(await files.xml(relations.first("styles"))),
    strings: (await files.xml(relations.first("sharedStrings"))).all("si").map(runsOf),
    from1904: /^(?:1|true)$/.test(workbook.at("workbookPr").get("date1904") ?? ""),
  };
  const sheets = workbook.at("sheets").children;
  const shown = sheets.filter((sheet) => (sheet.get("state") ?? "visible") === "visible");
  const items: Item[] = [];
  for (const sheet of shown) {
    const part = relations.part(sheet);
    const links = await Relations.of(files, part);
    const table = tableOf(await files.required(part), shared, links);
    if (table.rows.length > 0) items.push(paragraphOf(sheet.get("name") ?? "", 2), table);
  }
  return { items, metadata: { sheets: shown.length, hiddenSheets: sheets.length - shown.length || undefined } };
}
