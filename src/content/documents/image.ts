import { brotliDecompressSync, inflateSync } from "node:zlib";
import ExifReader, { type ExpandedTags } from "exifreader";
import type { Content, Metadata } from "../../model/document.js";
import { asBuffer } from "../http/byte-source.js";
import { contentOf, damaged, oneLine } from "./content.js";
import { isoDate } from "./dates.js";
import type { DocumentFile } from "./registry.js";

// Each field's tags, best first, as `group.Tag` in ExifReader's names.
const TITLE = ["xmp.title", "iptc.Object Name", "pngText.Title", "exif.XPTitle", "xmp.Headline", "iptc.Headline"];
const DESCRIPTION = [
  ...["xmp.description", "iptc.Caption/Abstract", "pngText.Description", "exif.ImageDescription"],
  ...["xmp.AltTextAccessibility", "exif.XPSubject", "pngText.Comment", "exif.XPComment", "exif.UserComment"],
];
const AUTHOR = ["xmp.creator", "iptc.By-line", "pngText.Author", "exif.Artist", "exif.XPAuthor"];
const KEYWORDS = ["xmp.subject", "iptc.Keywords", "pngText.Keywords", "exif.XPKeywords"];
const COPYRIGHT = ["xmp.rights", "iptc.Copyright Notice", "pngText.Copyright", "exif.Copyright"];
const PLACE = [
  ...["xmp.Location", "iptc.Sub-location", "xmp.City", "iptc.City", "xmp.State", "iptc.Province/State"],
  ...["xmp.Country", "iptc.Country/Primary Location Name"],
];
const CREATED = ["exif.DateTimeOriginal", "xmp.DateCreated", "xmp.CreateDate", "iptc.Date Created"];
const MODIFIED = ["xmp.ModifyDate", "exif.DateTime"];
const WIDTH = ["file.Image Width", "pngFile.Image Width", "gif.Image Width", "riff.ImageWidth", "exif.ImageWidth"];
const HEIGHT = [
  "file.Image Height",
  "pngFile.Image Height",
  "gif.Image Height",
  "riff.ImageHeight",
  "exif.ImageLength",
];

/** What cameras, and ExifReader itself, write where there is nothing to say. */
const FILLER = /^(?:\w+ digital camera|sony dsc|default|undefined|\[[\w ]+ (?:encoded text|encoding)\])$/i;
const TAGGED_FORMAT = /\/(?:p?jpe?g|a?png|gif|webp|tiff|hei[cf]|avif|jxl)\b/i;
const MAX_INFLATED_TAGS_BYTES = 8 * 2 ** 20;

/** Reads the tags and size of a raster image. Its pixels are never decoded. */
export async function read({ bytes, mediaType }: DocumentFile): Promise<Content> {
  let tags: ExpandedTags;
  try {
    const decompress = {
      deflate: inflateSync,
      brotli: brotliDecompressSync,
      maxDecompressedSize: MAX_INFLATED_TAGS_BYTES,
    };
    tags = await ExifReader.load(asBuffer(bytes), { expanded: true, async: true, decompress });
  } catch (error) {
    // An icon or a bitmap is not damaged for having no tags.
    if (error instanceof ExifReader.errors.MetadataMissingError || !TAGGED_FORMAT.test(mediaType)) return contentOf({});
    throw damaged("image", error);
  }

  const all = (names: string[]): string[] => [...new Set(names.flatMap((name) => valuesOf(tags, name)))];
  const first = (names: string[]): string | undefined => all(names)[0];
  const pixels = (names: string[]): number => Number.parseInt(first(names) ?? "", 10);
  const keywords = [...new Set(all(KEYWORDS).flatMap((list) => list.split(/[,;]/).map(oneLine)))].filter(Boolean);
  const place = all(PLACE).join(", ");
  const texts = [...all([...TITLE, ...DESCRIPTION]), keywords.join(", "), place, ...all([...AUTHOR, ...COPYRIGHT])];
  return contentOf({
    title: first(TITLE),
    blocks: texts.map((text) => ({ text })),
    metadata: {
      description: first(DESCRIPTION),
      author: first(AUTHOR),
      published: all([...CREATED, "pngText.Creation Time"])
        .map(isoDate)
        .find(Boolean),
      modified: all(MODIFIED).map(isoDate).find(Boolean),
      keywords,
      place,
      copyright: first(COPYRIGHT),
      camera: first(["exif.Model"]),
      width: pixels([...WIDTH, "exif.PixelXDimension"]),
      height: pixels([...HEIGHT, "exif.PixelYDimension"]),
      ...simpleWebpSize(asBuffer(bytes)),
    },
  });
}

function valuesOf(tags: ExpandedTags, path: string): string[] {
  const [groupName, name] = path.split(".") as [keyof ExpandedTags, string];
  const group: Record<string, unknown> = { ...tags[groupName] };
  // A PNG text in a stated language is named like "Title (de)".
  const matching = Object.keys(group).filter((key) => key === name || key.startsWith(`${name} (`));
  return matching
    .flatMap((key) => group[key])
    .map((tag) => oneLine(String((tag as { description?: unknown } | undefined)?.description ?? "")))
    .filter((text) => text !== "" && !FILLER.test(text));
}

/** The size of a WebP file in the simple format, which ExifReader does not report. */
export function simpleWebpSize(file: Buffer): Metadata {
  const format = file.length >= 30 ? file.toString("latin1", 8, 16) : "";
  if (format === "WEBPVP8 ") return { width: file.readUInt16LE(26) & 0x3fff, height: file.readUInt16LE(28) & 0x3fff };
  if (format !== "WEBPVP8L") return {};
  const bits = file.readUInt32LE(21);
  return { width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
}
