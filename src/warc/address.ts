import { resolve } from "node:path";
import { InputError } from "../model/errors.js";

/** The parts of `s3://BUCKET/PREFIX?endpoint=URL&region=NAME`. */
export interface BucketAddress {
  bucket: string;
  /** Empty, or with a slash at its end. */
  prefix: string;
  endpoint: string | undefined;
  region: string | undefined;
}

const SCHEME = /^[a-z][a-z0-9+.-]+:\/\//i;
const BUCKET_ADDRESS = /^s3:\/\/(\w[\w.-]*)(\/[^?]*)?(?:\?(.*))?$/i;
const FORM = "--archive takes a folder, or s3://BUCKET/PREFIX with an optional ?endpoint=URL&region=NAME.";
export const KEYS_ADVICE = "Keys go in $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY.";

export function isBucket(address: string): boolean {
  return /^s3:\/\//i.test(address);
}

// No error here repeats the text that it refuses, which may hold a key.
function checkEndpoint(text: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new InputError(`The S3 endpoint must be an address like https://HOST:PORT. ${KEYS_ADVICE}`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function checkRegion(text: string): string {
  if (!/^[\w-]+$/.test(text)) throw new InputError("The S3 region must be a name like eu-west-1.");
  return text;
}

export function parseBucketAddress(text: string): BucketAddress {
  const [, bucket, path = "", query] = BUCKET_ADDRESS.exec(text) ?? [];
  const { endpoint, region, ...unknown } = Object.fromEntries(new URLSearchParams(query));
  if (!bucket || Object.keys(unknown).length > 0) throw new InputError(`${FORM} ${KEYS_ADVICE}`);
  const steps = path.split("/").filter(Boolean);
  if (steps.some((step) => /^\.\.?$/.test(step))) throw new InputError('An S3 prefix cannot hold "." or "..".');
  return {
    bucket,
    prefix: steps.map((step) => `${step}/`).join(""),
    endpoint: endpoint === undefined ? undefined : checkEndpoint(endpoint),
    region: region === undefined ? undefined : checkRegion(region),
  };
}

/** An archive's address in the one form that is stored and compared. It holds no secret. */
export function checkArchiveAddress(text: string): string {
  if (!isBucket(text)) {
    if (SCHEME.test(text) || /^s3:/i.test(text) || !text.trim()) throw new InputError(FORM);
    return resolve(text);
  }
  const { bucket, prefix, endpoint, region } = parseBucketAddress(text);
  const query = [endpoint && `endpoint=${endpoint.replace(/[%&+]/g, encodeURIComponent)}`, region && `region=${region}`]
    .filter(Boolean)
    .join("&");
  return `s3://${bucket}/${prefix}`.slice(0, -1) + (query && `?${query}`);
}

/** What the address leaves open comes from the variables that Amazon's own tools read. No endpoint means Amazon. */
export function locateBucket(address: BucketAddress, env: NodeJS.ProcessEnv): { endpoint?: string; region: string } {
  const region = address.region ?? checkRegion(env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1");
  const endpoint = address.endpoint ?? (env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL);
  return { endpoint: endpoint ? checkEndpoint(endpoint) : undefined, region };
}
