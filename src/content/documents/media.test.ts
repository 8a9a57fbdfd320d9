import { deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Content } from "../../model/document.js";
import { simpleWebpSize } from "./image.js";
import { mp4FrameSize } from "./recording.js";
import { type DocumentSource, readDocument } from "./registry.js";

type Part = string | number[] | Uint8Array;

const bytesOf = (...parts: Part[]): Buffer =>
  Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part) : Uint8Array.from(part))));
const uint32 = (value: number): number[] => [24, 16, 8, 0].map((shift) => (value >>> shift) & 0xff);
const uint16 = (value: number): number[] => uint32(value).slice(2);
const read = (mediaType: string, bytes: Buffer): Promise<Content> => {
  const type = mediaType.split("/")[0] as DocumentSource["type"];
  return readDocument({ bytes, mediaType, type, url: "http://site.test/a" }, "content");
};

const chunk = (type: string, data: Buffer): Buffer => bytesOf(uint32(data.length), type, data, uint32(0));
const PNG = bytesOf(
  [0x89],
  "PNG\r\n\x1a\n",
  chunk("IHDR", bytesOf(uint32(30), uint32(20), [8, 0, 0, 0, 0])),
  chunk("tEXt", bytesOf("Title\0Glacier")),
  chunk("zTXt", bytesOf("Description\0\0", deflateSync("Blue ice at dawn"))),
  chunk("IEND", bytesOf()),
);

const segment = (marker: number, data: Buffer): Buffer => bytesOf([0xff, marker], uint16(data.length + 2), data);
const XMP = `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:title="Héron"/></rdf:RDF></x:xmpmeta>`;
const JPEG = bytesOf(
  [0xff, 0xd8],
  segment(0xe1, bytesOf("Exif\0\0MM\0*", uint32(8), uint16(1), [1, 0x3b, 0, 2], uint32(4), "Ann\0", uint32(0))),
  segment(0xe1, bytesOf("http://ns.adobe.com/xap/1.0/\0", XMP)),
  segment(0xed, bytesOf("Photoshop 3.0\x008BIM", [4, 4, 0, 0], uint32(10), [0x1c, 2, 25], uint16(5), "marsh")),
  segment(0xc0, bytesOf([8], uint16(20), uint16(30), [1, 1, 0x11, 0])),
  [0xff, 0xd9],
);

const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="1in" viewBox="0 0 50 40" xml:lang="fr">
  <title>Carte</title><desc>Le port &amp; la baie</desc><style>text { fill: red }</style><g><title>n1-&gt;n2</title></g>
  <a href="quai"><text>Qu<tspan>ai</tspan><tspan x="0">nord</tspan></text></a></svg>`;

const frame = (id: string, text: string): Buffer => bytesOf(id, uint32(text.length + 1), [0, 0, 0], text);
const ID3 = bytesOf(frame("TIT2", "Nocturne"), frame("TPE1", "Ann"), frame("TYER", "1984"));
const SILENCE = bytesOf([0xff, 0xfb, 0x90, 0], Buffer.alloc(413));
const MP3 = bytesOf("ID3", [3, 0, 0], uint32(ID3.length), ID3, ...Array(40).fill(SILENCE));

const box = (type: string, data: Buffer): Buffer => bytesOf(uint32(data.length + 8), type, data);
const track = (width: number, height: number): Buffer =>
  box("trak", box("tkhd", bytesOf(Buffer.alloc(76), uint32(width << 16), uint32(height << 16))));
const MP4 = box("moov", bytesOf(track(0, 0), track(640, 360)));

describe("images", () => {
  test("PNG text chunks, also compressed", async () => {
    const expected = { title: "Glacier", text: "Glacier\nBlue ice at dawn", metadata: { width: 30, height: 20 } };
    expect(await read("image/png", PNG)).toMatchObject(expected);
  });

  test("EXIF, XMP and IPTC", async () => {
    const { title, text, metadata } = await read("image/jpeg", JPEG);
    expect([title, text]).toEqual(["Héron", "Héron\nmarsh\nAnn"]);
    expect(metadata).toEqual({ author: "Ann", keywords: ["marsh"], width: 30, height: 20 });
  });

  test("the size of a simple WebP file", async () => {
    const webp = bytesOf("RIFF", [22, 0, 0, 0], "WEBPVP8 ", [10, 0, 0, 0, 0, 0, 0, 0x9d, 1, 0x2a, 30, 0, 20, 0]);
    expect((await read("image/webp", webp)).metadata).toEqual({ width: 30, height: 20 });
  });

  test("a format without tags is empty, and a broken file is damaged", async () => {
    expect(await read("image/bmp", bytesOf("BM", Buffer.alloc(60)))).toMatchObject({ title: "", text: "" });
    await expect(read("image/png", bytesOf("Not found"))).rejects.toThrow(/^damaged image/);
  });
});

describe("SVG", () => {
  test.each([bytesOf(SVG), gzipSync(SVG)])("gives its words, links and size", async (bytes) => {
    expect(await read("image/svg+xml", bytes)).toMatchObject({
      title: "Carte",
      text: "Carte\nLe port & la baie\nQuai nord",
      language: "fr",
      metadata: { description: "Le port & la baie", width: 96, height: 40 },
      references: [{ url: "http://site.test/quai", text: "Quai nord" }],
    });
  });

  test("does not expand declared entities", async () => {
    const svg = '<!DOCTYPE svg [<!ENTITY big "expanded">]><svg><text>&big;</text></svg>';
    expect((await read("image/svg+xml", bytesOf(svg))).text).toBe("&big;");
  });

  test.each(["<", "<g>", "</g>", "<g/>", "&", "<!--", "<!a", "<text>a</text>", "<g a "])(
    "finishes a megabyte of %j",
    async (piece) => {
      const reading = read("image/svg+xml", bytesOf("<svg>", piece.repeat(2 ** 20 / piece.length)));
      await reading.catch((error) => expect(error.message).toBe("damaged SVG: nested too deeply"));
    },
  );
});

describe("recordings", () => {
  test("tags and duration, whatever the label says", async () => {
    expect(await read("audio/ogg", MP3)).toMatchObject({
      title: "Nocturne",
      text: "Nocturne\nAnn",
      metadata: { author: "Ann", published: "1984", duration: expect.closeTo(1.04, 1) },
    });
  });

  test("the picture size of an MP4 file", () => {
    expect(mp4FrameSize(MP4)).toEqual({ width: 640, height: 360 });
  });

  test("an unknown format is empty", async () => {
    expect(await read("video/x-unknown", bytesOf("nothing known"))).toMatchObject({ title: "", text: "" });
  });
});

test.each([
  ["image/png", PNG],
  ["image/jpeg", JPEG],
  ["image/svg+xml", bytesOf(SVG)],
  ["audio/mpeg", MP3.subarray(0, 1000)],
  ["video/mp4", MP4],
])("a mutated %s file is read, or is called damaged", async (mediaType, original) => {
  const place = fc.nat(original.length - 1);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(place, fc.nat(255))), fc.option(place), async (changes, cut) => {
      const bytes = Buffer.from(original.subarray(0, cut ?? undefined));
      for (const [at, byte] of changes) bytes[at] = byte;
      mp4FrameSize(bytes);
      simpleWebpSize(bytes);
      await read(mediaType, bytes).catch((error) => expect(error.message).toMatch(/^damaged /));
    }),
  );
});
