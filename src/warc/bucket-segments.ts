import { decodeXML } from "entities";
import { InputError, OutageError } from "../model/errors.js";
import type { Body } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { parseBucketAddress } from "./address.js";
import { S3Client } from "./s3-client.js";
import { Segments } from "./segments.js";

const REMOVALS_AT_ONCE = 16;

/** Percent-encoding as a signature has it, which leaves fewer characters alone than JavaScript does. */
function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}

function textsOf(xml: string, element: string): string[] {
  return [...xml.matchAll(new RegExp(`<${element}>([^<]*)<`, "g"))].map(([, text]) => decodeXML(text!));
}

export class BucketSegments extends Segments {
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string;

  constructor(text: string, silenceMs?: number) {
    super();
    const address = parseBucketAddress(text);
    this.#client = new S3Client(address, silenceMs);
    this.#bucket = address.bucket;
    this.#prefix = address.prefix;
  }

  describe(name: string): string {
    return `s3://${this.#bucket}/${this.#prefix}${name}`;
  }

  /** Makes no bucket, but finds a mistyped one, which some servers would make on the first write. */
  protected async prepare(): Promise<void> {
    await this.#listing("", "&max-keys=1");
  }

  async put(name: string, body: Body): Promise<void> {
    const headers = { "content-type": "application/gzip" };
    await this.#client.send({ method: "PUT", target: this.#targetOf(name), headers, body });
  }

  async read({ file, offset, length }: WarcPosition): Promise<Buffer | undefined> {
    const { status, code, body } = await this.#client.send({
      method: "GET",
      target: this.#targetOf(file),
      headers: { range: `bytes=${offset}-${offset + length - 1}` },
      expected: ["NoSuchKey", "InvalidRange"],
    });
    if (code) return code === "NoSuchKey" ? undefined : Buffer.alloc(0);
    return status === 206 ? body : body.subarray(offset, offset + length);
  }

  async *list(prefix: string): AsyncIterable<string> {
    let token: string | undefined;
    do {
      const xml = await this.#listing(prefix, token ? `&continuation-token=${encode(token)}` : "");
      for (const key of textsOf(xml, "Key")) if (!key.endsWith("/")) yield key.slice(this.#prefix.length);
      [token] = textsOf(xml, "NextContinuationToken");
    } while (token);
  }

  async remove(names: Iterable<string>): Promise<void> {
    const targets = [...names].map((name) => this.#targetOf(name));
    while (targets.length > 0) {
      const batch = targets.splice(0, REMOVALS_AT_ONCE);
      await Promise.all(
        batch.map((target) => this.#client.send({ method: "DELETE", target, expected: ["NoSuchKey"] })),
      );
    }
  }

  async move(name: string, to: string): Promise<void> {
    if (!(await this.read({ file: name, offset: 0, length: 1 }))) return;
    const headers = { "x-amz-copy-source": `/${this.#bucket}${this.#targetOf(name)}` };
    const { body } = await this.#client.send({ method: "PUT", target: this.#targetOf(to), headers });
    // A copy can fail after its status has been sent.
    if (!body.includes("<CopyObjectResult"))
      throw new OutageError(`S3 has failed to copy ${this.describe(name)}. Check that server.`);
    await this.remove([name]);
  }

  async #listing(prefix: string, options: string): Promise<string> {
    const target = `?list-type=2&prefix=${encode(this.#prefix + prefix)}${options}`;
    const xml = (await this.#client.send({ method: "GET", target })).body.toString();
    if (xml.includes("<ListBucketResult")) return xml;
    throw new InputError(`The server of ${this.describe("")} does not answer as S3 does. Check the endpoint.`);
  }

  #targetOf(name: string): string {
    return `/${(this.#prefix + name).split("/").map(encode).join("/")}`;
  }
}
