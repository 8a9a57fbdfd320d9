import fc from "fast-check";
import { expect, test } from "vitest";
import type { Content } from "../../model/document.js";
import { read as readPostScript } from "./postscript.js";

const read = (program: string | Buffer): Content => {
  const bytes = typeof program === "string" ? Buffer.from(program, "latin1") : program;
  return readPostScript({ bytes, url: "http://site.test/a.ps", type: "postscript", mediaType: "" }, "content");
};

const PLAIN = String.raw`%!PS-Adobe-3.0
%%Title: (Tide \(and\) time)
%%For: Ann
%%CreationDate: Tue Mar  7 09:38:58 2023
%%Pages: (atend)
%%EndComments
/S /show load def /at { moveto } bind def /fail { (Prolog error) show } def
%%EndProlog
%%Page: 1 1
(not shown) pop % (a comment) show
72 700 at (Caf\351 \(open\) at http://a.test/menu) S
72 600 at (W) S -0.8 0 rmoveto (ater) S 3 0 rmoveto <6d696c6c> S
{ } loop showpage`;
const GROFF = String.raw`%!PS-Adobe-3.0
/grops 9 dict def
%%Page: 1 1
/F0 10/Times-Roman@0 SF -1.25 -.7(Te x)72 96 T 2.5(ti).7 G 2.5(sa)-2.5 G(\214ne bre)0 E(w)-.25 E(of ours)2.5 E`;
const DVIPS = String.raw`%!PS-Adobe-2.0
TeXDict begin 1 1 1000 600 600 (a.dvi) @start /Fa 134[44 46]2 83.022 /CMR10 rf end
%%Page: 1 1
1 0 bop 639 523 a Fa(W)-7 b(ading)28 b(birds)f(\014nd)h(fo)r(o)r(d)g(b)n(y)639 623 y(touc)n(h.)p eop`;
const POPPLER = `%!PS-Adobe-3.0
/pdfTextMat [1 0 0 1 0 0] def
%%Page: 1 1
[1 0 0 1 0 0] Tm 72 700 Td /F1 10 Tf (beha)[5 0 4 0 5 0 4 0] Tj 20 TJm (ves)[5 0 4 0 4 0] Tj -250 TJm (well)[18 0] Tj`;
const CAIRO = "%!PS\nBT 10 0 0 10 72 700 Tm [(T)80(ide)-300(table)]TJ 0 -5 Td (Below)Tj ET";

test("reads comments, shown strings and written URLs", () => {
  expect(read(PLAIN)).toMatchObject({
    title: "Tide (and) time",
    text: "Café (open) at http://a.test/menu\nWater mill",
    metadata: { author: "Ann", published: "2023-03-07", pages: 1 },
    references: [{ url: "http://a.test/menu" }],
  });
});

test.each([
  ["groff", GROFF, "Text is a fine brew of ours"],
  ["dvips", DVIPS, "Wading birds find food by touch."],
  ["pdftops", POPPLER, "behaves well"],
  ["cairo", CAIRO, "Tide table\nBelow"],
])("joins the kerned fragments of %s", (_, program, text) => {
  expect(read(program).text).toBe(text);
});

test("takes the prominent line when the title is a file name", () => {
  const lines = "/A 24 selectfont 9 700 moveto (Herons) show /A 10 selectfont 9 650 moveto (They wade.) show";
  expect(read(`%!PS\n%%Title: paper.dvi\n${lines}`).title).toBe("Herons");
});

test("gets past embedded fonts and binary data", () => {
  const program = "%!\ncurrentfile eexec (junk) show cleartomark {{ (\xff\n%%Page: 1 1\n(Found) show";
  expect(read(program).text).toBe("Found");
});

test("finds the program in an EPS file with a preview", () => {
  const header = Buffer.from([0xc5, 0xd0, 0xd3, 0xc6, 12, 0, 0, 0, 13, 0, 0, 0]);
  expect(read(Buffer.concat([header, Buffer.from("%!\n(Hi) show (preview) show")])).text).toBe("Hi");
});

test("a mutated program is read, or is called damaged", () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(8), fc.constantFrom(..."(){}[]<>/%\\ \n\0\xff-", "1e999 ", "<~")));
  fc.assert(
    fc.property(fc.constantFrom(PLAIN, GROFF, DVIPS, POPPLER, CAIRO), edits, (original, changes) => {
      let program = original;
      for (const [place, length, text] of changes) {
        const at = place % (program.length + 1);
        program = program.slice(0, at) + text + program.slice(at + length);
      }
      if (program.includes("%!")) expect(read(program).text).not.toMatch(/[^\P{Cc}\n]/u);
      else expect(() => read(program)).toThrow(/^damaged PostScript/);
    }),
  );
});

const REPEATED = ["(", "{", "}", "[", "<", "<a ", "<~", "1", "1 ", "eexec ", "%%BeginData\n", "/URI(", "/a{a a}def "];
test.each([...REPEATED, "(a)show ", "(a-)show 0 -12 rmoveto ", "(a)show showpage "])(
  "finishes two megabytes of %j",
  (piece) => {
    expect(read(`%!\n(x) show ${piece.repeat(2 ** 21 / piece.length)}x`).text).toMatch(/^x/);
  },
);
