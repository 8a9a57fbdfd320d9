import { afterEach, expect, test, vi } from "vitest";
import type { Content } from "../../model/document.js";
import { readDocument, type Want } from "./registry.js";

interface Extras {
  catalog?: string;
  page?: string;
  trailer?: string;
  font?: string;
  /** Numbered from 6. */
  objects?: string[];
}

const stream = (data: string, keys = ""): string => `<</Length ${data.length}${keys}>>stream\n${data}\nendstream`;

function pdfOf(drawing: string, extras: Extras = {}): Buffer {
  const { catalog = "", page = "", trailer = "", font = "/Subtype/Type1/BaseFont/Helvetica", objects = [] } = extras;
  const bodies = [
    `<</Type/Catalog/Pages 2 0 R${catalog}>>`,
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>${page}>>`,
    stream(`BT ${drawing} ET`),
    `<</Type/Font${font}>>`,
    ...objects,
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${bodies.length + 1}\n0000000000 65535 f \n`;
  for (const [index, body] of bodies.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${body}\nendobj\n`;
  }
  const end = `trailer\n<</Size ${bodies.length + 1}/Root 1 0 R${trailer}>>\nstartxref\n${file.length}\n%%EOF`;
  return Buffer.from(file + table + end, "latin1");
}

const read = (bytes: Uint8Array, want: Want = "content"): Promise<Content> =>
  readDocument({ bytes, url: "http://site.test/docs/a.pdf", type: "pdf", mediaType: "application/pdf" }, want);

const ARTICLE = `/F 24 Tf 72 720 Td (Wading birds) Tj /F 10 Tf 0 -40 Td
  (Herons stand for hours beside the old har-) Tj 0 -12 Td (bour wall, and wait for *fish*.) Tj
  0 -30 Td (Egrets) Tj 0 -30 Td (They are smaller.) Tj`;

afterEach(() => vi.restoreAllMocks());

test("joins lines into paragraphs, and takes the prominent line as the title", async () => {
  const bytes = pdfOf(ARTICLE, { trailer: "/Info<</Title(Microsoft Word - birds.doc)>>" });
  expect(await read(bytes)).toMatchObject({
    title: "Wading birds",
    markdown: expect.stringContaining(
      "# Wading birds\n\nHerons stand for hours beside the old harbour wall, and wait for \\*fish\\*.\n\n",
    ),
  });
  expect((await read(bytes, "links")).title).toBe("Wading birds");
});

test("has no title if no line stands out", async () => {
  expect((await read(pdfOf("/F 10 Tf 72 720 Td (Only this.) Tj"))).title).toBe("");
});

test("reads the properties and the outline", async () => {
  const content = await read(
    pdfOf(ARTICLE, {
      catalog: "/Lang(en-gb)/Outlines 6 0 R",
      trailer: "/Info<</Title(Birds)/Author(Ann)/CreationDate(D:20200506070809Z)>>",
      objects: ["<</First 7 0 R/Last 7 0 R>>", "<</Title(Egrets)/Parent 6 0 R>>"],
    }),
  );
  expect(content).toMatchObject({ title: "Birds", language: "en-GB", headings: ["Egrets"] });
  expect(content.metadata).toEqual({ author: "Ann", published: "2020-05-06T07:08:09Z", pages: 1 });
  expect(content.markdown).toContain("\n# Egrets\n");
});

test("falls back on the title in XMP", async () => {
  const title = "<dc:title><rdf:Alt><rdf:li>From XMP</rdf:li></rdf:Alt></dc:title>";
  const xmp = stream(`<rdf:RDF><rdf:Description>${title}</rdf:Description></rdf:RDF>`, "/Type/Metadata/Subtype/XML");
  expect((await read(pdfOf(ARTICLE, { catalog: "/Metadata 6 0 R", objects: [xmp] }))).title).toBe("From XMP");
});

test.each(["links", "content"] as const)("finds link annotations when %s is wanted", async (want) => {
  const link = (uri: string): string => `<</Subtype/Link/Rect[70 715 300 745]/A<</S/URI/URI(${uri})>>>>`;
  const page = `/Annots[${["https://a.test/x#y", "next.pdf", "javascript:run"].map(link).join("")}]`;
  const { references } = await read(pdfOf(ARTICLE, { page }), want);
  expect(references.map(({ url }) => url)).toEqual(["https://a.test/x", "http://site.test/docs/next.pdf"]);
  expect(references[0]?.text).toBe("Wading birds");
});

const japaneseFont = (encoding: string): string =>
  `/Subtype/Type0/BaseFont/M/Encoding${encoding}/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/M
  /CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/FontDescriptor<</FontName/M/Flags 4>>>>]`;

test("reads Japanese through a font's Unicode map", async () => {
  const map = `1 begincodespacerange <0000> <ffff> endcodespacerange
    3 beginbfchar <0001> <56f3> <0002> <66f8> <0003> <9928> endbfchar`;
  const extras = { font: japaneseFont("/Identity-H/ToUnicode 6 0 R"), objects: [stream(map)] };
  expect((await read(pdfOf("/F 10 Tf 72 720 Td <000100020003> Tj", extras))).text).toBe("図書館");
});

test("neither fetches nor prints when a font needs an outside character map", async () => {
  const spies = [
    vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("no network")),
    ...(["log", "info", "warn", "error"] as const).map((method) => vi.spyOn(console, method)),
  ];
  await read(pdfOf("/F 10 Tf 72 720 Td <907d> Tj nonsense", { font: japaneseFont("/90ms-RKSJ-H") }));
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
});

test("says why it cannot read a file", async () => {
  const key = `<${"ab".repeat(32)}>`;
  const trailer = `/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>`;
  await expect(read(pdfOf(ARTICLE, { trailer }))).rejects.toThrow(/^encrypted PDF$/);
  await expect(read(Buffer.from("<html>Not found</html>"))).rejects.toThrow(/^damaged PDF: /);
  await expect(read(new Uint8Array())).rejects.toThrow(/^damaged PDF: /);
});

test.each([
  ["90ms-RKSJ-H", "Japan1", "907d8f918ad9", "図書館"],
  ["GBK-EUC-H", "GB1", "cdbccae9b9dd", "图书馆"],
  ["UniKS-UCS2-H", "Korea1", "b3c4c11cad00", "도서관"],
])("reads a font that uses the predefined character map %s", async (map, ordering, codes, text) => {
  const font = `/Subtype/Type0/BaseFont/A/Encoding/${map}/DescendantFonts[6 0 R]`;
  const objects = [
    `<</Type/Font/Subtype/CIDFontType0/BaseFont/A/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 2>>/FontDescriptor 7 0 R>>`,
    "<</Type/FontDescriptor/FontName/A/Flags 6>>",
  ];
  expect((await read(pdfOf(`/F 12 Tf 72 720 Td <${codes}> Tj`, { font, objects }))).text).toBe(text);
});

test("a PDF without text says why", async () => {
  expect((await read(pdfOf(""))).error).toBe("it has no text");
  const objects = [stream("0", "/Subtype/Image/Width 1/Height 1")];
  expect((await read(pdfOf("", { objects }))).error).toContain("only pictures");
});
