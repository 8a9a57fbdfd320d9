// Office files and e-books are ZIP archives or, in their old forms, compound files. This tells them from others.
import { asBuffer } from "../http/byte-source.js";

const OOXML = "application/vnd.openxmlformats-officedocument";
const ODF = "application/vnd.oasis.opendocument";

/** The media type of each ending, for each type of document. */
export const CONTAINED = {
  word: {
    docx: `${OOXML}.wordprocessingml.document`,
    dotx: `${OOXML}.wordprocessingml.template`,
    docm: "application/vnd.ms-word.document.macroenabled.12",
    odt: `${ODF}.text`,
    ott: `${ODF}.text-template`,
    doc: "application/msword",
  },
  spreadsheet: {
    xlsx: `${OOXML}.spreadsheetml.sheet`,
    xltx: `${OOXML}.spreadsheetml.template`,
    xlsm: "application/vnd.ms-excel.sheet.macroenabled.12",
    xlsb: "application/vnd.ms-excel.sheet.binary.macroenabled.12",
    ods: `${ODF}.spreadsheet`,
    ots: `${ODF}.spreadsheet-template`,
    xls: "application/vnd.ms-excel",
  },
  presentation: {
    pptx: `${OOXML}.presentationml.presentation`,
    ppsx: `${OOXML}.presentationml.slideshow`,
    potx: `${OOXML}.presentationml.template`,
    pptm: "application/vnd.ms-powerpoint.presentation.macroenabled.12",
    odp: `${ODF}.presentation`,
    otp: `${ODF}.presentation-template`,
    ppt: "application/vnd.ms-powerpoint",
    pps: "application/vnd.ms-powerpoint",
  },
  epub: { epub: "application/epub+zip" },
};

const BY_ENDING = new Map(Object.values(CONTAINED).flatMap((types) => Object.entries(types)));
/** How the name of a part begins that only this format has. */
const PARTS = {
  docx: "word/document",
  xlsx: "xl/workbook.xml",
  pptx: "ppt/presentation.xml",
  epub: "META-INF/container.xml",
};

/** An entry's header, up to its name. */
const ENTRY = "PK\x03\x04";
const NAME_OFFSET = 30;
const FIRST_PART =
  /^(?:mimetype|\[Content_Types\]|_rels\/|docProps\/|customXml\/|word\/|xl\/|ppt\/|META-INF\/|OE?B?PS\/|EPUB\/)/;

export function isZip(start: Uint8Array): boolean {
  return start[0] === 0x50 && asBuffer(start).toString("latin1", 0, 4) === ENTRY;
}

export function isCompoundFile(start: Uint8Array): boolean {
  return start[0] === 0xd0 && asBuffer(start).toString("hex", 0, 8) === "d0cf11e0a1b11ae1";
}

/** Whether the rest of a file may show it to be a document. An archive that merely holds one starts otherwise. */
export function startsAsPackage(start: Uint8Array): boolean {
  return isZip(start) && FIRST_PART.test(asBuffer(start).toString("latin1", NAME_OFFSET, NAME_OFFSET + 16));
}

/** The media type that a file's parts show, as far as the given bytes go. */
export function typeByParts(start: Uint8Array): string | undefined {
  if (!startsAsPackage(start)) return undefined;
  const bytes = asBuffer(start);
  // OpenDocument and EPUB begin with their media type, which is not compressed.
  const declared = /^mimetype.*?(application\/[a-z.+-]+)/s.exec(bytes.toString("latin1", NAME_OFFSET, 200))?.[1];
  if (declared) return [...BY_ENDING.values()].find((type) => type === declared);
  // A workbook behind a chart may be stored with its own names readable, but comes later.
  const [first] = Object.entries(PARTS)
    .map(([ending, name]) => ({ ending, at: entryOf(bytes, name) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => a.at - b.at);
  return first && BY_ENDING.get(first.ending);
}

function entryOf(bytes: Buffer, name: string): number {
  let at = bytes.indexOf(name, NAME_OFFSET);
  while (at >= 0 && !isZip(bytes.subarray(at - NAME_OFFSET))) at = bytes.indexOf(name, at + 1);
  return at;
}

export function typeByName(fileName: string): string | undefined {
  return BY_ENDING.get(/\.(\w+)$/.exec(fileName.toLowerCase())?.[1] ?? "");
}
