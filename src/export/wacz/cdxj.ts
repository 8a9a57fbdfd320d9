import { RECORD_END } from "../../archive/records.js";
import type { ScannedRecord } from "../../archive/scan.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { asGet } from "./request-query.js";

/** A WARC header or an HTTP head, and what follows it. */
class Message {
  readonly head: string;
  readonly rest: Buffer;

  constructor(bytes: Buffer) {
    const end = bytes.indexOf(RECORD_END);
    this.head = bytes.toString("latin1", 0, end < 0 ? undefined : end);
    this.rest = bytes.subarray(this.head.length + RECORD_END.length);
  }

  field(name: string): string | undefined {
    return new RegExp(`\\n${name}:(.*)`, "i").exec(this.head)?.[1]?.trim();
  }

  get mediaType(): string | undefined {
    return this.field("Content-Type")?.replace(/\s*;.*/, "");
  }
}

interface Capture {
  url: string;
  timestamp: string;
  /** The URL that it is sorted under. */
  lookup: string;
  fields: Record<string, string | undefined>;
}

/** A URL as replay tools sort it: in lower case, with its host reversed and without `www`, and its query in order. */
export function searchableUrl(url: string): string {
  const { hostname, port, pathname, search } = new URL(url.toLowerCase());
  const host = hostname
    .replace(/^www\d*\./, "")
    .split(".")
    .reverse()
    .join(",");
  return `${host}${port && `:${port}`})${pathname}${search && `?${search.slice(1).split("&").sort().join("&")}`}`;
}

/** The CDXJ index of the responses in WARC files. Its lines are sorted in a temporary database. */
export class CaptureIndex {
  #count = 0;
  readonly #scratch = new Scratch();
  /** The latest response, which waits for the request that follows it. */
  #pending: Capture | undefined;

  constructor() {
    this.#scratch.exec("CREATE TABLE lines (line TEXT NOT NULL)");
  }

  /** Takes every record, in order. */
  add({ start, offset, length }: ScannedRecord, filename: string): void {
    const warc = new Message(start);
    const [type, url] = [warc.field("WARC-Type"), warc.field("WARC-Target-URI")];
    const http = (): Message => new Message(warc.rest.subarray(0, Number(warc.field("Content-Length"))));
    if (type === "request" && this.#pending && this.#pending.url === url) addRequest(this.#pending, http());
    this.#flush();
    if (!url || (type !== "response" && type !== "revisit")) return;
    const response = http();
    const status = /^\S+ (\d+)/.exec(response.head)?.[1];
    // It says only that the capture before it still holds, and would be replayed as an empty page.
    if (status === "304") return;
    const mime = type === "revisit" ? "warc/revisit" : (response.mediaType ?? "unk");
    const fields = {
      url,
      mime,
      status,
      digest: warc.field("WARC-Payload-Digest"),
      length: `${length}`,
      offset: `${offset}`,
      filename,
    };
    this.#pending = { url, timestamp: warc.field("WARC-Date")!.replace(/\D/g, ""), lookup: url, fields };
  }

  /** Ends the adding, and returns the number of lines. */
  finish(): number {
    this.#flush();
    return this.#count;
  }

  /** In the order of their bytes. */
  *lines(): Iterable<string> {
    yield* this.#scratch.sql("SELECT line FROM lines ORDER BY line").pluck().iterate() as Iterable<string>;
  }

  close(): void {
    this.#scratch.close();
  }

  #flush(): void {
    if (!this.#pending) return;
    const { lookup, timestamp, fields } = this.#pending;
    const line = `${searchableUrl(lookup)} ${timestamp} ${JSON.stringify(fields)}\n`;
    this.#scratch.sql("INSERT INTO lines VALUES (?)").run(line);
    this.#pending = undefined;
    this.#count++;
  }
}

function addRequest(capture: Capture, request: Message): void {
  const method = request.head.split(" ", 1)[0]!;
  if (method === "GET") return;
  const { url, requestBody } = asGet(capture.url, method, request.mediaType ?? "", request.rest);
  capture.lookup = url;
  Object.assign(capture.fields, { method, requestBody: requestBody || undefined });
}
