// A ZIP archive of XML parts, which is what each of these formats is.
import { crc32 } from "node:zlib";
import sax from "sax";
import yauzl from "yauzl";
import { LIMITS } from "../../../model/limits.js";
import { formatCount } from "../../../model/units.js";
import { unescaped } from "../../../url/key.js";
import { asBuffer } from "../../http/byte-source.js";
import { decodeText, labelledCharset } from "../../text/charset.js";

/** An XML element. Names go without their prefixes, which each program chooses as it likes. */
export class Xml {
  static readonly NONE = new Xml("", []);
  readonly name: string;
  nodes: (Xml | string)[] = [];
  /** Names and values in turns, which take a third of the memory of an object. */
  readonly #attributes: string[];

  constructor(name: string, attributes: string[]) {
    this.name = name;
    this.#attributes = attributes;
  }

  get exists(): boolean {
    return this !== Xml.NONE;
  }

  get children(): Xml[] {
    return this.nodes.filter((node) => typeof node !== "string");
  }

  get text(): string {
    return this.nodes.map((node) => (typeof node === "string" ? node : node.text)).join("");
  }

  /** A name that starts with a colon matches only an attribute that has a prefix. */
  get(name: string): string | undefined {
    const all = this.#attributes;
    for (let at = 0; at < all.length; at += 2) {
      const key = all[at]!;
      if (key === name || (key.endsWith(name) && (name[0] === ":" || key.at(-name.length - 1) === ":")))
        return all[at + 1];
    }
    return undefined;
  }

  number(name: string): number | undefined {
    const value = Number.parseInt(this.get(name) ?? "", 10);
    return Number.isNaN(value) ? undefined : value;
  }

  /** The element at the end of a path of children, or `NONE`. */
  at(name: string, ...rest: string[]): Xml {
    const child = this.nodes.find((node): node is Xml => typeof node !== "string" && node.name === name) ?? Xml.NONE;
    return rest.length > 0 ? child.at(...(rest as [string])) : child;
  }

  all(name: string): Xml[] {
    return this.nodes.filter((node): node is Xml => typeof node !== "string" && node.name === name);
  }

  /** The outermost descendants that have a name. */
  find(name: string, found: Xml[] = []): Xml[] {
    for (const child of this.children) {
      if (child.name === name) found.push(child);
      else child.find(name, found);
    }
    return found;
  }
}

/** Elements by the value of one attribute. */
export function byAttribute(elements: Xml[], name: string): Map<string | undefined, Xml> {
  return new Map(
    elements.flatMap((element) => (element.get(name) === undefined ? [] : [[element.get(name), element]])),
  );
}

/** The name of the part that a reference in another part leads to. */
export function resolvePart(reference: string, from: string): string {
  return unescaped(URL.parse(reference, `zip:/${from}`)?.pathname.slice(1) ?? "");
}

/** Its message says all that there is to say about why a file has no text. */
export class Unreadable extends Error {}

const PARSED_AT_ONCE = 2 ** 16;

export class Package {
  /** Set once a limit is reached. The part in hand ends there, and later ones are empty. */
  note: string | undefined;
  readonly #zip: yauzl.ZipFile;
  readonly #entries = new Map<string, yauzl.Entry>();
  #bytesLeft: number = LIMITS.unpacked.bytes;
  #elementsLeft: number = LIMITS.unpacked.elements;

  private constructor(zip: yauzl.ZipFile) {
    this.#zip = zip;
  }

  static async open(bytes: Uint8Array): Promise<Package> {
    const opened = new Package(await yauzl.fromBufferPromise(asBuffer(bytes), { decodeStrings: false }));
    if (opened.#zip.entryCount > LIMITS.unpacked.parts)
      throw new Unreadable(`it has more than ${formatCount(LIMITS.unpacked.parts)} parts`);
    for await (const entry of opened.#zip.eachEntry())
      opened.#entries.set(entry.fileNameRaw.toString().replaceAll("\\", "/").toLowerCase(), entry);
    return opened;
  }

  has(name: string): boolean {
    return this.#entries.has(name.toLowerCase());
  }

  get hasPictures(): boolean {
    return [...this.#entries.keys()].some((name) =>
      /^(?!.*thumbnail).*\.(?:png|jpe?g|gif|tiff?|bmp|[ew]mf|webp)$/.test(name),
    );
  }

  /** Empty if there is no such part. Only what is asked for is unpacked, so pictures cost nothing. */
  async text(name: string): Promise<string> {
    const entry = this.#entries.get(name.toLowerCase());
    if (!entry || this.note) return "";
    if (entry.isEncrypted()) throw new Unreadable("encrypted: it needs a password to open");
    const chunks: Buffer[] = [];
    for await (const chunk of await this.#zip.openReadStreamPromise(entry)) {
      this.#bytesLeft -= chunk.length;
      if (this.#bytesLeft < 0) break;
      chunks.push(chunk);
    }
    const bytes = Buffer.concat(chunks);
    if (this.#bytesLeft < 0) this.note = `cut short after ${LIMITS.unpacked.bytes / 2 ** 20} MiB, once unpacked`;
    else if (crc32(bytes) !== entry.crc32) throw new Error(`${name} does not match its checksum`);
    return decodeText(bytes, labelledCharset(bytes, { syntax: "xml" }) ?? "utf-8");
  }

  /** A part's root, or `NONE`. Entities that it declares are not expanded. */
  async xml(name: string): Promise<Xml> {
    const source = await this.text(name);
    const open = [new Xml("", [])];
    const parser = sax.parser(true, { position: false });
    parser.onerror = (error) => {
      throw new Error(`${name}: ${error.message}`);
    };
    parser.onopentag = ({ name, attributes }) => {
      const element = new Xml(name.slice(name.indexOf(":") + 1), pairsOf(attributes as Record<string, string>));
      open.at(-1)!.nodes.push(element);
      if (open.push(element) > LIMITS.nesting) throw new Error("nested too deeply");
      this.#elementsLeft--;
    };
    parser.onclosetag = () => {
      // An array that has grown keeps room for sixteen more.
      const element = open.pop()!;
      element.nodes = element.nodes.slice();
    };
    parser.ontext = parser.oncdata = (text) => void open.at(-1)!.nodes.push(text);
    for (let at = 0; at < source.length && this.#elementsLeft >= 0; at += PARSED_AT_ONCE)
      parser.write(source.slice(at, at + PARSED_AT_ONCE));
    if (this.#elementsLeft < 0) this.note ??= `cut short after ${formatCount(LIMITS.unpacked.elements)} XML elements`;
    if (open.length > 1 && !this.note) throw new Error(`${name} ends too soon`);
    return open[0]!.children[0] ?? Xml.NONE;
  }

  /** As `xml`, for a part without which the file is damaged. */
  async required(name: string): Promise<Xml> {
    if (!this.has(name)) throw new Error(`it lacks ${name || "its main part"}`);
    return this.xml(name);
  }
}

function pairsOf(attributes: Record<string, string>): string[] {
  const pairs: string[] = [];
  for (const name in attributes) pairs.push(name, attributes[name]!);
  return pairs.slice();
}
