import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { type ListObjectsV2CommandOutput, S3, type S3ServiceException } from "@aws-sdk/client-s3";
import { asBuffer } from "../content/http/byte-source.js";
import { errorCode, errorMessage, InputError, OutageError, StorageError } from "../model/errors.js";
import type { Body } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { KEYS_ADVICE, locateBucket, parseBucketAddress } from "./address.js";
import { bytesOf } from "./files.js";
import { Segments } from "./segments.js";

const REMOVALS_AT_ONCE = 16;
/** How long a connection may go without a byte in either direction. */
const SILENCE_MS = 20_000;
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

/** By the status and S3's name for the error. */
const OUTAGE = /^(5(?!01)|408|429)|RequestTimeout|OperationAborted|IncompleteBody|SHA256Mismatch|BadDigest/;
const ADVICE: [RegExp, string][] = [
  [/NoSuchBucket|InvalidBucketName/, "Check the bucket's name in --archive, or create that bucket first."],
  [/Skewed/, "Set this machine's clock."],
  [/Token/, "Renew $AWS_SESSION_TOKEN and its keys."],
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

function clientFor(location: ReturnType<typeof locateBucket>, silenceMs: number): S3 {
  const [accessKeyId, secretAccessKey] = [keyIn("AWS_ACCESS_KEY_ID"), keyIn("AWS_SECRET_ACCESS_KEY")];
  const sessionToken = keyIn("AWS_SESSION_TOKEN");
  // It warns that later versions drop Node.js 20, and package.json names one that does not.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const client = new S3({
    ...location,
    // The variables come first, which in the SDK's own chain $AWS_PROFILE would overrule.
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    forcePathStyle: location.endpoint !== undefined,
    ignoreConfiguredEndpointUrls: true,
    // Many servers other than Amazon's do not take the SDK's checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    expectContinueHeader: false,
    requestHandler: { connectionTimeout: silenceMs, socketTimeout: silenceMs },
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

/** Its errors hold no key, and none of the server's prose, which may quote one. */
export class BucketSegments extends Segments {
  readonly #client: S3;
  readonly #bucket: string;
  readonly #prefix: string;
  readonly #server: string;

  constructor(text: string, silenceMs = SILENCE_MS) {
    super();
    const address = parseBucketAddress(text);
    const location = locateBucket(address, process.env);
    this.#client = clientFor(location, silenceMs);
    this.#bucket = address.bucket;
    this.#prefix = address.prefix;
    this.#server = `S3 at ${location.endpoint ?? "s3:/"}/${address.bucket}`;
  }

  describe(name: string): string {
    return `s3://${this.#bucket}/${this.#prefix}${name}`;
  }

  /** Makes no bucket, but finds a mistyped one, which some servers would make on the first write. */
  protected async prepare(): Promise<void> {
    await this.#listing("", { MaxKeys: 1 });
  }

  async put(name: string, body: Body): Promise<void> {
    const chunks = (): AsyncIterable<Uint8Array> | Uint8Array[] =>
      body instanceof Uint8Array ? [body] : bytesOf(body.file);
    // With the digest, the server refuses a body that was damaged on its way.
    const hash = createHash("md5");
    for await (const chunk of chunks()) hash.update(chunk);
    const fields = { ContentType: "application/gzip", ContentLength: body.length, ContentMD5: hash.digest("base64") };
    const Body = body instanceof Uint8Array ? body : Readable.from(chunks());
    await this.#explained(this.#client.putObject({ ...this.#object(name), ...fields, Body })).finally(
      () => Body instanceof Readable && Body.destroy(),
    );
  }

  async read({ file, offset, length }: WarcPosition): Promise<Buffer | undefined> {
    try {
      const Range = `bytes=${offset}-${offset + length - 1}`;
      const { Body, $metadata } = await this.#client.getObject({ ...this.#object(file), Range });
      const bytes = asBuffer(await Body!.transformToByteArray());
      return $metadata.httpStatusCode === 206 ? bytes : bytes.subarray(offset, offset + length);
    } catch (error) {
      if ((error as Error).name === "InvalidRange") return Buffer.alloc(0);
      if ((error as Error).name === "NoSuchKey") return undefined;
      throw this.#explain(error);
    }
  }

  async *list(prefix: string): AsyncIterable<string> {
    let token: string | undefined;
    do {
      const { Contents = [], NextContinuationToken } = await this.#listing(prefix, { ContinuationToken: token });
      for (const { Key = "/" } of Contents) if (!Key.endsWith("/")) yield Key.slice(this.#prefix.length);
      token = NextContinuationToken;
    } while (token);
  }

  async remove(names: Iterable<string>): Promise<void> {
    const remove = (name: string): Promise<unknown> =>
      this.#client
        .deleteObject(this.#object(name))
        .catch((error) => error.name === "NoSuchKey" || Promise.reject(error));
    for (const left = [...names]; left.length > 0; )
      await this.#explained(Promise.all(left.splice(0, REMOVALS_AT_ONCE).map(remove)));
  }

  async move(name: string, to: string): Promise<void> {
    if (!(await this.read({ file: name, offset: 0, length: 1 }))) return;
    const CopySource = `/${this.#bucket}/${this.#prefix}${name}`.replace(/[^/]+/g, encodeURIComponent);
    const { CopyObjectResult } = await this.#explained(this.#client.copyObject({ ...this.#object(to), CopySource }));
    // A copy can fail after its status has been sent.
    if (!CopyObjectResult?.ETag)
      throw new OutageError(`S3 has failed to copy ${this.describe(name)}. Check that server.`);
    await this.remove([name]);
  }

  async #listing(prefix: string, options: object): Promise<ListObjectsV2CommandOutput> {
    const asked = { Bucket: this.#bucket, Prefix: this.#prefix + prefix, ...options };
    const listing = await this.#explained(this.#client.listObjectsV2(asked));
    if (listing.Name !== undefined) return listing;
    throw new InputError(`The server of ${this.describe("")} does not answer as S3 does. Check the endpoint.`);
  }

  #object(name: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + name };
  }

  #explained<Result>(call: Promise<Result>): Promise<Result> {
    return call.catch((error) => Promise.reject(this.#explain(error)));
  }

  #explain(error: unknown): Error {
    const { name, $metadata } = error as Partial<S3ServiceException>;
    if (name === "CredentialsProviderError")
      return new InputError(`There are no keys for ${this.#server}. ${KEYS_ADVICE}`);
    if (!$metadata?.httpStatusCode || errorCode(error)) {
      const problem = `${this.#server} cannot be reached (${errorMessage(error).split("\n", 1)[0]!.trim() || errorCode(error)}).`;
      if (/CERT|SIGNATURE|SSL|TLS|EPROTO|^HPE_/.test(errorCode(error)))
        return new InputError(`${problem} Check the endpoint; $NODE_EXTRA_CA_CERTS can name a certificate to trust.`);
      return new OutageError(`${problem} Check the endpoint, and that the server runs.`);
    }
    const cause = `${$metadata.httpStatusCode} ${/^(?!Error|Unknown)\w{1,64}$/.exec(name ?? "") ?? ""}`.trim();
    if (OUTAGE.test(cause)) return new OutageError(`${this.#server} is failing (${cause}). Check that server.`);
    if (name === "EntityTooLarge")
      return new StorageError(`${this.#server} refuses a segment for its size. Lower --max-size, or use a folder.`);
    const advice = ADVICE.find(([causes]) => causes.test(cause))?.[1];
    const problem = `${this.#server} refuses: ${cause}.`;
    return advice ? new InputError(`${problem} ${advice}`) : new StorageError(problem);
  }
}
