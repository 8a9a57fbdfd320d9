import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import http from "node:http";
import https from "node:https";
import { AwsV4Signer } from "aws4fetch";
import { errorCode, errorMessage, InputError, OutageError, StorageError } from "../model/errors.js";
import type { Body } from "../model/fetcher.js";
import { type BucketAddress, KEYS_ADVICE, locateBucket } from "./address.js";
import { sha256 } from "./records.js";

export interface S3Request {
  method: "GET" | "PUT" | "DELETE";
  /** What follows the bucket's address, percent-encoded. */
  target: string;
  headers?: Record<string, string>;
  body?: Body;
  /** Error codes that this request may get without having failed. */
  expected?: readonly string[];
}

export interface S3Response {
  status: number;
  /** S3's name for the error, or "". */
  code: string;
  body: Buffer;
}

/** How long a connection may go without a byte in either direction. */
const SILENCE_MS = 20_000;
/** An idle connection does not keep the process alive. */
const POOL = { keepAlive: true, timeout: SILENCE_MS };
const AGENTS = { http: new http.Agent(POOL), https: new https.Agent(POOL) };
const SIGNING_KEYS = new Map<string, ArrayBuffer>();

const ADVICE: [RegExp, string][] = [
  [/NoSuchBucket|InvalidBucketName/, "Check the bucket's name in --archive, or create that bucket first."],
  [/Skewed/, "Set this machine's clock."],
  [/Token/, "Renew $AWS_SESSION_TOKEN and its keys."],
  [/Redirect|AuthorizationHeaderMalformed|Location/, "Give the bucket's region, as ?region=NAME or in $AWS_REGION."],
  [/AccessKey|Signature/, "Check $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY."],
  [/^40[13]/, "Check the bucket's name, and that the key may read, write, list and delete in it."],
  [/^(3|40[045])/, "Check that the endpoint is that of an S3 server."],
];

function keyIn(name: string): string | undefined {
  const key = process.env[name]?.trim();
  // An invalid header's error would repeat the key.
  if (key && /[^ -~]/.test(key)) throw new InputError(`$${name} holds a character that no key has. Set it again.`);
  return key || undefined;
}

async function digestOf(body: Body): Promise<string> {
  if (body instanceof Uint8Array) return sha256(body);
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(body.file, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}

/** Signed requests to one bucket. Its errors hold no key, and none of the server's prose, which may quote one. */
export class S3Client {
  readonly #url: string;
  readonly #silenceMs: number;
  readonly #signing: { accessKeyId: string; secretAccessKey: string; sessionToken?: string; region: string };

  constructor(address: BucketAddress, silenceMs = SILENCE_MS) {
    const { url, region } = locateBucket(address, process.env);
    const [accessKeyId, secretAccessKey] = [keyIn("AWS_ACCESS_KEY_ID"), keyIn("AWS_SECRET_ACCESS_KEY")];
    if (!accessKeyId || !secretAccessKey) throw new InputError(`There are no keys for S3 at ${url}. ${KEYS_ADVICE}`);
    this.#url = url;
    this.#silenceMs = silenceMs;
    this.#signing = { accessKeyId, secretAccessKey, sessionToken: keyIn("AWS_SESSION_TOKEN"), region };
  }

  async send({ method, target, headers, body = Buffer.alloc(0), expected }: S3Request): Promise<S3Response> {
    const signed = await new AwsV4Signer({
      ...this.#signing,
      service: "s3",
      cache: SIGNING_KEYS,
      method,
      url: this.#url + target,
      // With the digest, the server refuses a body that was damaged on its way.
      headers: { ...headers, "x-amz-content-sha256": await digestOf(body) },
    }).sign();
    const fields = {
      ...Object.fromEntries(signed.headers),
      ...(method === "PUT" && { "content-length": body.length }),
    };
    const response = await this.#exchange(signed.url, { method, headers: fields }, body).catch((error) => {
      throw this.#unreachable(error);
    });
    if (response.status < 300 || expected?.includes(response.code)) return response;
    throw this.#refused(response);
  }

  #exchange(url: URL, options: http.RequestOptions, body: Body): Promise<S3Response> {
    const [protocol, agent] = url.protocol === "https:" ? [https, AGENTS.https] : [http, AGENTS.http];
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      const request = protocol.request(url, { ...options, agent, timeout: this.#silenceMs }, (response) => {
        isAnswered = true;
        const chunks: Buffer[] = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
        response.on("end", () => {
          const [status, bytes] = [response.statusCode!, Buffer.concat(chunks)];
          const code = status < 300 ? undefined : /<Code>(\w{1,64})</.exec(bytes.toString("latin1", 0, 4096))?.[1];
          resolve({ status, code: code ?? "", body: bytes });
          if (!request.writableFinished) request.destroy();
        });
      });
      request.on("timeout", () => request.destroy(new Error(`no answer for ${this.#silenceMs / 1000} s`)));
      request.on("error", (error) => {
        // The server closed a kept connection just as it was used again. Every request here can be repeated.
        const wasStale = request.reusedSocket && /^E(CONNRESET|PIPE)$/.test(errorCode(error)) && !isAnswered;
        if (wasStale) resolve(this.#exchange(url, options, body));
        else reject(error);
      });
      if (body instanceof Uint8Array) return void request.end(body);
      const source = createReadStream(body.file, { highWaterMark: 1 << 20 });
      source.on("error", (error) => request.destroy(error)).pipe(request.on("close", () => source.destroy()));
    });
  }

  #unreachable(error: unknown): Error {
    const problem = `S3 at ${this.#url} cannot be reached (${errorMessage(error).trim() || errorCode(error)}).`;
    if (/CERT|SIGNATURE|SSL|TLS|EPROTO|^HPE_/.test(errorCode(error))) {
      return new InputError(`${problem} Check the endpoint; $NODE_EXTRA_CA_CERTS can name a certificate to trust.`);
    }
    return new OutageError(`${problem} Check the endpoint, and that the server runs.`);
  }

  #refused({ status, code }: S3Response): Error {
    const cause = `${status} ${code}`.trim();
    if (/^(5(?!01)|408|429)|RequestTimeout|OperationAborted|IncompleteBody|SHA256Mismatch/.test(cause)) {
      return new OutageError(`S3 at ${this.#url} is failing (${cause}). Check that server.`);
    }
    if (code === "EntityTooLarge") {
      return new StorageError(`S3 at ${this.#url} refuses a segment for its size. Lower --max-size, or use a folder.`);
    }
    const advice = ADVICE.find(([causes]) => causes.test(cause))?.[1];
    const problem = `S3 at ${this.#url} refuses: ${cause}.`;
    return advice ? new InputError(`${problem} ${advice}`) : new StorageError(problem);
  }
}
