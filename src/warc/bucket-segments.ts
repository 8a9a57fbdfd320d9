import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  AbortMultipartUploadRequest,
  CompletedPart,
  ListObjectsV2CommandOutput,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { S3 } from "@aws-sdk/client-s3";
import { asBuffer } from "../content/http/byte-source.js";
import { errorCode, errorMessage, InputError, OutageError, StorageError } from "../model/errors.js";
import type { WarcPosition } from "../model/records.js";
import { type BucketAddress, KEYS_ADVICE, locateBucket, parseBucketAddress } from "./address.js";
import { type Content, Segments } from "./segments.js";

const REMOVALS_AT_ONCE = 16;
/** How long a connection may go without a byte in either direction. */
const SILENCE_MS = 20_000;
/** How long one request of long work is tried. S3 asks to slow down while it spreads a busy prefix over more servers. */
const PATIENCE_MS = 300_000;
const [FIRST_PAUSE_MS, MAX_PAUSE_MS] = [100, 5000];
/** S3 takes up to 10,000 parts of at least 5 MiB. One is in memory at a time. */
const PART_BYTES = 8 << 20;
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

/** By the status and S3's name for the error. */
const OUTAGE =
  /^(5(?!01)|408|429)|RequestTimeout|OperationAborted|IncompleteBody|SHA256Mismatch|BadDigest|SlowDown|InternalError/;
const STALE_KEYS = /Token|InvalidAccessKeyId|ProviderError$/;
const ADVICE: [RegExp, string][] = [
  [/NoSuchBucket|InvalidBucketName/, "Check the bucket's name in --archive, or create that bucket first."],
  [/Skewed/, "Set this machine's clock."],
  [/Token/, "Renew the keys: $AWS_SESSION_TOKEN, or those of the profile."],
  [/Redirect|AuthorizationHeaderMalformed|Location/, "Give the bucket's region, as ?region=NAME or in $AWS_REGION."],
  [/AccessKey|Signature/, "Check $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY."],
  [/^40[13]/, "Check the bucket's name, and that the key may read, write, list and delete in it."],
  [/^([23]|40[045])/, "Check that the endpoint is that of an S3 server."],
];

function keyIn(name: string): string | undefined {
  const key = process.env[name]?.trim();
  // An invalid header's error would repeat the key.
  if (key && /[^ -~]/.test(key)) throw new InputError(`$${name} holds a character that no key has. Set it again.`);
  return key || undefined;
}

/** It takes over the connections of a `former` one. */
function clientFor(location: ReturnType<typeof locateBucket>, silenceMs: number, former?: S3): S3 {
  const [accessKeyId, secretAccessKey] = [keyIn("AWS_ACCESS_KEY_ID"), keyIn("AWS_SECRET_ACCESS_KEY")];
  const sessionToken = keyIn("AWS_SESSION_TOKEN");
  // It warns that later versions drop Node.js 20, and package.json names one that does not.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const client = new S3({
    ...location,
    // The chain gets these settings too. It would otherwise read a file of keys once for all time.
    ...{ ignoreCache: true },
    followRegionRedirects: true,
    // The variables come first, which in the SDK's own chain $AWS_PROFILE would overrule.
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    forcePathStyle: location.endpoint !== undefined,
    ignoreConfiguredEndpointUrls: true,
    // Many servers other than Amazon's do not take the SDK's checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    expectContinueHeader: false,
    requestHandler: former?.config.requestHandler ?? { connectionTimeout: silenceMs, socketTimeout: silenceMs },
    logger: QUIET,
  });
  // The SDK's timeout ends with a response's head, and it would wait out a silent server three times.
  const silence = (): Error => Object.assign(new Error(`no answer for ${silenceMs / 1000} s`), { code: "SILENCE" });
  client.middlewareStack.add(
    (next) => async (request) => {
      const result = await next(request).catch((error) => {
        throw error.name === "TimeoutError" && !error.code ? silence() : error;
      });
      const { body } = result.response as { body: IncomingMessage };
      if (!body.complete) body.setTimeout(silenceMs, () => body.destroy(silence()));
      return result;
    },
    { step: "deserialize", priority: "low" },
  );
  return client;
}

/** The codes with which a server that is not there turns every request away at once. */
const ABSENT = /^E(CONNREFUSED|NOTFOUND|HOSTUNREACH|NETUNREACH)/;

/** An outage of the kind that S3 has every day, and that passes by itself. */
class Spell extends OutageError {}

/** The client of one bucket. Its errors hold no key, and none of the server's prose, which may quote one. */
class Connection {
  readonly #location: ReturnType<typeof locateBucket>;
  readonly #silenceMs: number;
  readonly #server: string;
  #client: S3;
  /** Keys that have worked and now do not have run out, or are being replaced. Before that they are a mistake. */
  #hasWorked = false;

  constructor(address: BucketAddress, silenceMs: number) {
    this.#location = locateBucket(address, process.env);
    this.#silenceMs = silenceMs;
    this.#server = `S3 at ${this.#location.endpoint ?? "s3:/"}/${address.bucket}`;
    this.#client = clientFor(this.#location, silenceMs);
  }

  async send<Result>(call: (client: S3) => Promise<Result>, mayRenew = true): Promise<Result> {
    const client = this.#client;
    try {
      const result = await call(client);
      this.#hasWorked = true;
      return result;
    } catch (error) {
      if (!mayRenew || !STALE_KEYS.test((error as Error).name)) throw this.#explain(error);
      // The SDK renews only keys that state their end, and by this machine's clock. A new client asks the chain anew.
      if (client === this.#client) this.#client = clientFor(this.#location, this.#silenceMs, client);
      return this.send(call, false);
    }
  }

  #explain(error: unknown): Error {
    const { name = "", $metadata } = error as Partial<S3ServiceException>;
    if (this.#hasWorked && STALE_KEYS.test(name))
      return new Spell(`The keys for ${this.#server} have run out (${name}). Renew them where they come from.`);
    if (/ProviderError$/.test(name)) return new InputError(`There are no keys for ${this.#server}. ${KEYS_ADVICE}`);
    const status = $metadata?.httpStatusCode;
    if (!status || errorCode(error)) {
      const problem = `${this.#server} cannot be reached (${errorMessage(error).split("\n", 1)[0]!.trim() || errorCode(error)}).`;
      if (/CERT|SIGNATURE|SSL|TLS|EPROTO|^HPE_/.test(errorCode(error)))
        return new InputError(`${problem} Check the endpoint; $NODE_EXTRA_CA_CERTS can name a certificate to trust.`);
      const Outage = ABSENT.test(errorCode(error)) ? OutageError : Spell;
      return new Outage(`${problem} Check the endpoint, and that the server runs.`);
    }
    const cause = `${status} ${/^(?!Error|Unknown)\w{1,64}$/.exec(name) ?? ""}`.trim();
    if (OUTAGE.test(cause)) return new Spell(`${this.#server} is failing (${cause}). Check that server.`);
    // Another worker has taken the upload for abandoned, or the answer to its last request was lost.
    if (name === "NoSuchUpload") return new OutageError(`${this.#server} has dropped an upload.`);
    const advice = ADVICE.find(([causes]) => causes.test(cause))?.[1];
    const problem = `${this.#server} refuses: ${cause}.`;
    return advice ? new InputError(`${problem} ${advice}`) : new StorageError(problem);
  }
}

/** For a `catch`: these of S3's errors are an answer. */
function unless(names: RegExp): (error: Error) => undefined {
  return (error) => {
    if (!names.test(error.name)) throw error;
  };
}

/** With the digest, the server refuses a body that was damaged on its way. */
function bodyOf(Body: Buffer): { Body: Buffer; ContentMD5: string } {
  return { Body, ContentMD5: hash("md5", Body, "base64") };
}

/** All are of one size but the last, which is shorter and may be empty. */
async function* partsOf(content: Content): AsyncGenerator<Buffer> {
  let [chunks, length] = [[] as Uint8Array[], 0];
  for await (const chunk of content instanceof Uint8Array ? [content] : content) {
    chunks.push(chunk);
    for (length += chunk.length; length >= PART_BYTES; length -= PART_BYTES) {
      yield Buffer.concat(chunks, PART_BYTES);
      chunks = [chunk.subarray(chunk.length - (length - PART_BYTES))];
    }
  }
  yield Buffer.concat(chunks);
}

export class BucketSegments extends Segments {
  readonly #address: BucketAddress;
  readonly #connection: Connection;
  readonly #patience: { signal?: AbortSignal } | undefined;

  static at(text: string, silenceMs = SILENCE_MS): BucketSegments {
    const address = parseBucketAddress(text);
    return new BucketSegments(address, new Connection(address, silenceMs));
  }

  private constructor(address: BucketAddress, connection: Connection, patience?: { signal?: AbortSignal }) {
    super();
    this.#address = address;
    this.#connection = connection;
    this.#patience = patience;
  }

  override patient(signal?: AbortSignal): Segments {
    return new BucketSegments(this.#address, this.#connection, { signal });
  }

  describe(name: string): string {
    return `s3://${this.#address.bucket}/${this.#address.prefix}${name}`;
  }

  /** Makes no bucket, but finds a mistyped one, which some servers would make on the first write. */
  protected async prepare(): Promise<void> {
    await this.#listing("", { MaxKeys: 1 });
  }

  async put(name: string, content: Content): Promise<void> {
    const object = { ...this.#object(name), ContentType: "application/gzip" };
    const parts = partsOf(content);
    try {
      const first: Buffer = (await parts.next()).value;
      if (first.length === PART_BYTES) return await this.#putInParts(object, first, parts);
      const body = bodyOf(first);
      await this.#send((s3) => s3.putObject({ ...object, ...body }));
    } finally {
      await parts.return(undefined);
    }
  }

  read({ file, offset, length }: WarcPosition): Promise<Buffer | undefined> {
    const Range = `bytes=${offset}-${offset + length - 1}`;
    return this.#send(async (s3) => {
      try {
        const { Body, $metadata } = await s3.getObject({ ...this.#object(file), Range });
        const bytes = asBuffer(await Body!.transformToByteArray());
        return $metadata.httpStatusCode === 206 ? bytes : bytes.subarray(offset, offset + length);
      } catch (error) {
        return (error as Error).name === "InvalidRange" ? Buffer.alloc(0) : unless(/NoSuchKey/)(error as Error);
      }
    });
  }

  async *list(prefix: string, after?: string): AsyncIterable<string> {
    for await (const [name] of this.sizes(prefix, after)) yield name;
  }

  async *sizes(prefix: string, after?: string): AsyncIterable<[string, number]> {
    let from: object | undefined = after ? { StartAfter: this.#object(after).Key } : {};
    while (from) {
      const { Contents = [], NextContinuationToken } = await this.#listing(prefix, from);
      for (const { Key = "/", Size = 0 } of Contents)
        if (!Key.endsWith("/")) yield [Key.slice(this.#address.prefix.length), Size];
      from = NextContinuationToken ? { ContinuationToken: NextContinuationToken } : undefined;
    }
  }

  /** Listing uploads takes a right of its own. Without it, they are left to the bucket's lifecycle rule. */
  async abortPuts(prefix: string): Promise<void> {
    const { Bucket, Key: Prefix } = this.#object(prefix);
    const listing = await this.#send((s3) =>
      s3.listMultipartUploads({ Bucket, Prefix }).catch(unless(/AccessDenied|NotImplemented/)),
    );
    for (const { Key, UploadId } of listing?.Uploads ?? [])
      if (Key?.startsWith(Prefix)) await this.#abort({ Bucket, Key, UploadId });
  }

  async remove(names: Iterable<string>): Promise<void> {
    const remove = (name: string): Promise<unknown> =>
      this.#send((s3) => s3.deleteObject(this.#object(name)).catch(unless(/NoSuchKey/)));
    for (const left = [...names]; left.length > 0; ) await Promise.all(left.splice(0, REMOVALS_AT_ONCE).map(remove));
  }

  async move(name: string, to: string): Promise<void> {
    if (!(await this.read({ file: name, offset: 0, length: 1 }))) return;
    const { Bucket, Key } = this.#object(name);
    const CopySource = `/${Bucket}/${Key}`.replace(/[^/]+/g, encodeURIComponent);
    const { CopyObjectResult } = await this.#send((s3) => s3.copyObject({ ...this.#object(to), CopySource }));
    this.#checkMade(CopyObjectResult?.ETag, this.#object(to).Key);
    await this.remove([name]);
  }

  async #putInParts(
    object: { Bucket: string; Key: string },
    first: Buffer,
    rest: AsyncIterator<Buffer>,
  ): Promise<void> {
    const { UploadId } = await this.#send((s3) => s3.createMultipartUpload(object));
    const upload = { Bucket: object.Bucket, Key: object.Key, UploadId };
    try {
      const Parts: CompletedPart[] = [];
      for (let bytes = first; bytes?.length > 0; bytes = (await rest.next()).value) {
        const part = { ...upload, ...bodyOf(bytes), PartNumber: Parts.length + 1 };
        Parts.push({ PartNumber: part.PartNumber, ETag: (await this.#send((s3) => s3.uploadPart(part))).ETag });
      }
      const { ETag } = await this.#send((s3) => s3.completeMultipartUpload({ ...upload, MultipartUpload: { Parts } }));
      this.#checkMade(ETag, object.Key);
    } catch (error) {
      await this.#abort(upload).catch(() => {});
      throw error;
    }
  }

  async #abort(upload: AbortMultipartUploadRequest): Promise<void> {
    await this.#send((s3) => s3.abortMultipartUpload(upload).catch(unless(/NoSuchUpload|AccessDenied/)));
  }

  /** A copy, and the last step of an upload in parts, can fail after their status has been sent. */
  #checkMade(etag: string | undefined, key: string): void {
    if (!etag) throw new OutageError(`S3 has failed to make ${key}. Check that server.`);
  }

  async #listing(prefix: string, options: object): Promise<ListObjectsV2CommandOutput> {
    const { Bucket, Key: Prefix } = this.#object(prefix);
    const listing = await this.#send((s3) => s3.listObjectsV2({ Bucket, Prefix, ...options }));
    if (listing.Name !== undefined) return listing;
    throw new InputError(`The server of ${this.describe("")} does not answer as S3 does. Check the endpoint.`);
  }

  #object(name: string): { Bucket: string; Key: string } {
    return { Bucket: this.#address.bucket, Key: this.#address.prefix + name };
  }

  /** The SDK tries three times within a second or two, and never again once a response's body has begun. */
  async #send<Result>(call: (client: S3) => Promise<Result>): Promise<Result> {
    const deadline = Date.now() + PATIENCE_MS;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
      try {
        return await this.#connection.send(call);
      } catch (error) {
        if (!(error instanceof Spell) || !this.#patience || Date.now() > deadline) throw error;
        await sleep(pauseMs * (0.5 + Math.random()), undefined, this.#patience).catch(() => Promise.reject(error));
      }
    }
  }
}
