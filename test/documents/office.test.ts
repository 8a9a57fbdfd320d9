// The samples were written by pandoc (report.docx, report.epub, deck.pptx) and by LibreOffice (the others).
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { ZipFile } from "yazl";
import { readDocument } from "../../src/content/documents/registry.js";
import { crawled } from "../search/crawled.js";
import { html } from "../support/pages.js";
import { served } from "../support/web.js";
import { collect } from "../support/workspace.js";

const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url));
const read = (bytes: Uint8Array) =>
  readDocument({ bytes, url: "http://site.test/docs/file", type: "word", mediaType: "" }, "content");
const markdownOf = async (bytes: Uint8Array | Promise<Uint8Array>) => (await read(await bytes)).markdown;

function zip(parts: Record<string, string | Buffer>, compress = true) {
  const file = new ZipFile();
  for (const [name, body] of Object.entries(parts)) file.addBuffer(Buffer.from(body), name, { compress });
  file.end();
  return buffer(file.outputStream);
}

const relations = (targets: Record<string, string>) =>
  `<Relationships>${Object.entries(targets)
    .map(
      ([kind, target]) =>
        `<Relationship Id="${kind}" Type="x/${kind}" Target="${target}"${target.startsWith("http") ? ' TargetMode="External"' : ""}/>`,
    )
    .join("")}</Relationships>`;

/** Each of `parts` is related to the main part by its own name. */
function ooxml(folder: string, name: string, main: string, parts: Record<string, string> = {}, first = {}) {
  const kinds = Object.keys(parts);
  return {
    "_rels/.rels": relations({ officeDocument: `${folder}/${name}.xml` }),
    ...first,
    [`${folder}/${name}.xml`]: main,
    [`${folder}/_rels/${name}.xml.rels`]: relations(Object.fromEntries(kinds.map((kind) => [kind, `${kind}.xml`]))),
    ...Object.fromEntries(kinds.map((kind) => [`${folder}/${kind}.xml`, parts[kind]])),
  };
}
const docx = (body: string, parts = {}, first = {}) =>
  ooxml("word", "document", `<w:document><w:body>${body}</w:body></w:document>`, parts, first);
const run = (text: string) => `<w:r><w:t>${text}</w:t></w:r>`;
const p = (text: string, properties = "") => `<w:p><w:pPr>${properties}</w:pPr>${run(text)}</w:p>`;
const odf = (body: string, styles = "") =>
  zip({
    "META-INF/manifest.xml": "<manifest/>",
    "content.xml": `<content><automatic-styles>${styles}</automatic-styles><body>${body}</body></content>`,
  });

test.each(["report.docx", "report.odt", "report.epub"])("%s keeps its structure and its numbers", async (name) => {
  const { title, language, metadata, markdown, text, references } = await read(sample(name));
  expect([title, language, metadata.author]).toEqual(["Harbour report", "en", "Ann Lee"]);
  for (const part of [
    "# Dues\n\nThe council **raised** the *dues* by 12.5% in 1990",
    "to ~~40~~ 45 per m^2",
    "[the tariff](https://example.com/t?a=1)",
    "3. third\n4. fourth\n",
    "## Table\n\n| Berth | Fee | Note |\n| --- | --- | --- |\n| A1 | 1,200.50 | a \\| b |\n| B2 |  | **free** |",
    "> Quoted words.",
    "def f(x):\n    return x  # <b>\n```",
    "Decided on 3 May",
  ])
    expect(markdown).toContain(part);
  expect(text).toContain("in 1990[1], to ~~40~~ 45");
  expect(references).toContainEqual({ url: "https://example.com/t?a=1", text: "the tariff" });
});

test.each(["report.docx", "report.epub"])("the formulas of %s are TeX", async (name) => {
  expect(await markdownOf(sample(name))).toMatch(/\$\\frac\{3\}\{8\} ?\+ ?q\^\{?7/);
});

test.each(["budget.xlsx", "budget.ods"])("%s has its values as they are shown", async (name) => {
  const { markdown, metadata } = await read(sample(name));
  expect(markdown).toMatch(/^## Budget\n\nBudget 2024\n\n\| What \| Value \| More \|/);
  const values = {
    date: "2024-03-04",
    pct: "12.5%",
    money: "-€1,234.50",
    float: "0.3",
    big: "123456789012",
    zip: "00501",
    frac: "3/8",
    dur: "36:00",
    bool: "TRUE",
    formula: "0.25",
    multi: "12; 34",
    err: "#DIV/0!",
  };
  for (const [row, value] of Object.entries(values)) expect(markdown).toContain(`| ${row} | ${value} |`);
  expect(markdown).not.toContain("hush");
  expect(metadata).toMatchObject({ sheets: 2, hiddenSheets: 1 });
});

test.each(["deck.pptx", "deck.odp"])("%s has a section for each slide, with its notes", async (name) => {
  expect(await markdownOf(sample(name))).toContain(
    "## First slide\n\n- point **one**\n  - deeper 10^3\n- [link](https://example.com/s)\n\n" +
      "> Notes: Say the number 42.\n\n## Numbers\n\n3. x\n4. y",
  );
});

test("Word: tracked changes are accepted, and fields, hidden text and fallbacks stay out", async () => {
  const field = (step: string) => `<w:r><w:fldChar w:fldCharType="${step}"/></w:r>`;
  const box = `<w:txbxContent>${p("Boxed")}</w:txbxContent>`;
  const body = `<w:p>${run("Pay ")}<w:del><w:r><w:delText>100</w:delText></w:r></w:del><w:moveFrom>${run("9")}</w:moveFrom>
      <w:ins>${run("200")}</w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>5</w:t></w:r></w:p>
    ${p("One ", "<w:rPr><w:del/></w:rPr>")}${p("sentence")}
    <w:p>${field("begin")}<w:r><w:instrText>HYPERLINK "next.html"</w:instrText></w:r>${field("separate")}${run("on")}${field("end")}
      <w:r><w:tab/><w:sym w:font="Symbol" w:char="F0A3"/><w:t>5</w:t><w:noBreakHyphen/><w:t>7</w:t></w:r>
      <w:r><mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r></w:p>`;
  expect(await markdownOf(zip(docx(body)))).toBe(
    "Pay 200\n\nOne sentence\n\n[on](http://site.test/docs/next.html) ≤5-7\n\nBoxed",
  );
});

test("Word: clauses have the numbers that Word shows", async () => {
  const level = (at: number, format: string, text: string) =>
    `<w:lvl w:ilvl="${at}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
  const numbering = `<w:numbering><w:abstractNum w:abstractNumId="0">
    ${level(0, "decimal", "%1.")}${level(1, "decimal", "%1.%2")}${level(2, "lowerRoman", "(%3)")}</w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
    <w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num></w:numbering>`;
  const items = [
    [1, 0],
    [1, 1],
    [1, 2],
    [1, 2],
    [1, 0],
    [1, 1],
    [2, 0],
    [2, 0],
  ];
  const body = items.map(([list, depth]) =>
    p("x", `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`),
  );
  expect(await markdownOf(zip(docx(body.join(""), { numbering })))).toBe(
    "1. x\n   - 1.1 x\n     - (i) x\n     - (ii) x\n2. x\n   - 2.1 x\n\n7) x\n8) x",
  );
});

test("Word: merged cells keep their columns, and a chart gives its values", async () => {
  const cell = (text: string, properties = "") => `<w:tc><w:tcPr>${properties}</w:tcPr>${p(text)}</w:tc>`;
  const points = (...values: string[]) =>
    values.map((value, at) => `<c:pt idx="${at}"><c:v>${value}</c:v></c:pt>`).join("");
  const chart = `<c:chartSpace><c:chart><c:plotArea><c:barChart><c:ser><c:tx>${points("Share")}</c:tx>
    <c:cat>${points("East", "West")}</c:cat><c:val><c:formatCode>0%</c:formatCode>${points("0.19", "0.81")}</c:val>
    </c:ser></c:barChart></c:plotArea></c:chart></c:chartSpace>`;
  const body = `<w:tbl><w:tr>${cell("a", '<w:gridSpan w:val="2"/>')}${cell("c")}</w:tr>
    <w:tr>${cell("1", '<w:vMerge w:val="restart"/>')}${cell("2")}${cell("3")}</w:tr>
    <w:tr><w:trPr><w:del/></w:trPr>${cell("gone")}${cell("too")}</w:tr>
    <w:tr>${cell("stale", "<w:vMerge/>")}${cell("5")}${cell("6")}</w:tr></w:tbl>
    <w:p><w:r><a:graphicData><c:chart r:id="chart"/></a:graphicData></w:r></w:p>`;
  expect(await markdownOf(zip(docx(body, { chart })))).toBe(
    "| a |  | c |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n|  | 5 | 6 |\n\n| Chart | Share |\n| --- | --- |\n| East | 19% |\n| West | 81% |",
  );
});

test("a title above a table is a paragraph, and a lone heading of a column is its header", async () => {
  const row = (...cells: string[]) =>
    `<table-row>${cells.map((text) => `<table-cell><p>${text}</p></table-cell>`).join("")}</table-row>`;
  const table = `<table>${row("Costs", "")}${row("", "2024")}${row("Rent", "5")}</table>`;
  expect(await markdownOf(odf(`<text>${table}</text>`))).toBe("Costs\n\n|  | 2024 |\n| --- | --- |\n| Rent | 5 |");
});

test("Excel: the calendar of 1904, a formula without a value, and what a merged cell covers", async () => {
  const workbook =
    '<workbook><workbookPr date1904="1"/><sheets><sheet name="S" sheetId="1" r:id="worksheet"/></sheets></workbook>';
  const styles = '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs></styleSheet>';
  const worksheet = `<x:worksheet><x:sheetData>
    <x:row><x:c s="1"><x:v>1</x:v></x:c><x:c s="2"><x:v>1.5</x:v></x:c><x:c><x:f>A1*2</x:f></x:c></x:row>
    <x:row><x:c t="inlineStr"><x:is><x:t>東京</x:t><x:rPh><x:t>トウキョウ</x:t></x:rPh></x:is></x:c><x:c><x:v>9</x:v></x:c></x:row>
    </x:sheetData><x:mergeCells><x:mergeCell ref="A2:B2"/></x:mergeCells></x:worksheet>`;
  expect(await markdownOf(zip(ooxml("xl", "workbook", workbook, { styles, worksheet })))).toBe(
    "## S\n\n| 1904-01-02 | 36:00:00 | `=A1*2` |\n| --- | --- | --- |\n| 東京 |  |  |",
  );
});

test("OpenDocument: deletions and comments stay out, and lists go on", async () => {
  const list = (attributes: string) => `<list style-name="L" ${attributes}><list-item><p>x</p></list-item></list>`;
  const body = `<text><tracked-changes><deletion><p>100</p></deletion></tracked-changes>
    <p>Pay<s/>200<annotation><p>why?</p></annotation></p>${list("")}<p>between</p>${list('continue-numbering="true"')}</text>`;
  const style =
    '<list-style name="L"><list-level-style-number level="1" num-format="I" num-suffix="." start-value="4"/></list-style>';
  expect(await markdownOf(odf(body, style))).toBe("Pay 200\n\n- IV. x\n\nbetween\n\n- V. x");
});

test("what a file unpacks to is bounded, and the cut is noted", async () => {
  const swollen = await read(await zip(docx(p("start") + " ".repeat(70 * 2 ** 20) + p("end"))));
  expect(swollen).toMatchObject({ text: "start", note: "cut short after 64 MiB, once unpacked" });
  const row =
    '<table-row number-rows-repeated="999999999"><table-cell number-columns-repeated="999"><p>a long value</p></table-cell></table-row>';
  const repeated = await read(await odf(`<spreadsheet><table name="S">${row}</table></spreadsheet>`));
  expect(repeated.note).toBe("cut short after 1,000,000 cells");
  expect(repeated.markdown.length).toBeLessThan(8_100_000);
});

test("a file without text says why", async () => {
  const compound = (name: string) =>
    Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex"), Buffer.from(name, "utf16le")]);
  const altered = Buffer.from(
    (await zip(docx(p("Pay 200")), false)).toString("latin1").replace("200", "900"),
    "latin1",
  );
  const locked = await zip({
    "META-INF/container.xml": '<container><rootfile full-path="a.opf"/></container>',
    "META-INF/encryption.xml": '<encryption><CipherReference URI="a.html"/></encryption>',
    "a.opf":
      '<package><manifest><item id="a" href="a.html" media-type="text/html"/></manifest><spine><itemref idref="a"/></spine></package>',
  });
  const reasons = [
    [sample("locked.odt"), "needs a password"],
    [compound("EncryptedPackage"), "needs a password"],
    [compound("WordDocument"), "old binary formats"],
    [locked, "DRM"],
    [sample("report.docx").subarray(0, 4000), "damaged"],
    [altered, "checksum"],
    [await zip(docx("<w:p>")), "damaged"],
    [await zip({ "a.txt": "a" }), "no document"],
    [Buffer.from("a,b\n1,2"), "is none"],
  ] as const;
  for (const [bytes, reason] of reasons) await expect(read(bytes)).rejects.toThrow(reason);
  expect((await read(await zip(docx("", {}, { "word/media/a.png": "" })))).error).toContain("only pictures");
});

test("a crawl knows these files under any label, follows their links, and searches them", async () => {
  const linking = (target: string) =>
    `<w:p><w:fldSimple w:instr='HYPERLINK "${target}"'>${run("walrus")}</w:fldSimple></w:p>`;
  const late = await zip(docx(linking("/from-large"), {}, { "docProps/large.bin": Buffer.alloc(5 * 2 ** 20) }), false);
  const files = {
    "/small": served("application/zip", await zip(docx(linking("/from-small")))),
    "/large": served("application/octet-stream", late),
    "/mislabelled": served("application/msword", sample("budget.xlsx")),
    "/book": served("application/octet-stream", sample("report.epub")),
    "/slides": served("text/plain", sample("deck.odp")),
    "/old.doc": served("application/octet-stream", Buffer.from("d0cf11e0a1b11ae1".padEnd(1024, "0"), "hex")),
    "/bundle.zip": served("application/zip", await zip({ "a.docx": sample("report.docx") }, false)),
  };
  const { site, web, find } = await crawled({ ...files, "/": html("Home", "<p>Files</p>") });
  expect(web.requests.map(({ path }) => path)).toEqual(expect.arrayContaining(["/from-small", "/from-large"]));
  const onWarning = vi.fn();
  const documents = await collect(site.documents({ onWarning }));
  expect(Object.fromEntries(documents.map(({ url, type }) => [new URL(url).pathname, type]))).toEqual({
    "/": "html",
    "/small": "word",
    "/large": "word",
    "/mislabelled": "spreadsheet",
    "/book": "epub",
    "/slides": "presentation",
    "/old.doc": "word",
  });
  expect(onWarning.mock.calls).toEqual([[expect.stringMatching(/old\.doc.*old binary formats/)]]);
  expect(await find("budget type:spreadsheet")).toEqual(["/mislabelled"]);
});

test("raised and lowered runs read as they do in a page", async () => {
  const runs = (text: string) =>
    text
      .split("|")
      .map((part) => {
        const shift = { "^": "superscript", _: "subscript" }[part[0]!];
        return shift
          ? `<w:r><w:rPr><w:vertAlign w:val="${shift}"/></w:rPr><w:t>${part.slice(1)}</w:t></w:r>`
          : run(part);
      })
      .join("");
  const body = runs("2|^1|^0|5, 10|^–3|, x|^n|^+1 |or 1|^3|/|_8|, log|_2|8, H|_2|O, 1|^st");
  expect((await read(await zip(docx(`<w:p>${body}</w:p>`)))).text).toBe(
    "2^10 5, 10^–3, x^(n+1) or 1 3/8, log_2 8, H2O, 1st",
  );
});

test("an equation keeps its functions, its words and its own line", async () => {
  const piece = (text: string, look = "") => `<m:r><m:rPr>${look}</m:rPr><m:t>${text}</m:t></m:r>`;
  const equation =
    piece("sin", '<m:sty m:val="p"/>') +
    piece("x") +
    piece(" in ", "<m:nor/>") +
    piece("R", '<m:scr m:val="double-struck"/>');
  expect(await markdownOf(zip(docx(`<w:p><m:oMathPara><m:oMath>${equation}</m:oMath></m:oMathPara></w:p>`)))).toBe(
    "$$\\sin x\\text{ in }\\mathbb{R}$$",
  );
});
