import { fingerprintOf } from "../../model/hash.js";
import type { SubRequest } from "../../model/renderer.js";
import { Glob } from "../../url/glob.js";
import { originOf, pathOf } from "../../url/key.js";
import type { WithheldPosts } from "./index.js";
import { MAX_WITHHELD_URLS } from "./index.js";

type Post = Pick<SubRequest, "url" | "headers" | "body">;

const KEPT_BYTES = 32 << 20;
/** What a response takes beside its body. */
const OVERHEAD = 2048;
/** Headers that differ between two sendings of what is one request. */
const INCIDENTAL = /^referer$|request-?id|correlation|trace|baggage|idempotency|timestamp|[cx]srf/i;
const GRAPHQL_TOKEN = /"""(?:\\"""|[\s\S])*?(?:"""|$)|"(?:\\.|[^"\\\n\r])*"?|#[^\n\r]*|[{}()]|\w+/g;

/** The keyword of each definition in a GraphQL document. Empty if it is none. */
function definitionsIn(document: string): string[] {
  const keywords: string[] = [];
  let [depth, isOpen] = [0, false];
  for (const [token] of document.matchAll(GRAPHQL_TOKEN)) {
    if (token.startsWith("#")) continue;
    if (!isOpen) keywords.push(token === "{" ? "query" : token);
    if (token === "{" || token === "(") depth++;
    else if ((token === "}" || token === ")") && --depth < 0) return [];
    isOpen = depth > 0 || token !== "}";
  }
  return isOpen ? [] : keywords;
}

/** `unknown` is any other JSON, by which applications both read and write. A form's fields or an upload write. */
export function effectOf({ body, headers }: Pick<SubRequest, "body" | "headers">): "reads" | "writes" | "unknown" {
  const text = Buffer.from(body ?? []).toString();
  const type = headers.find(([name]) => name.toLowerCase() === "content-type")?.[1] ?? "";
  let operations: { query?: unknown }[];
  try {
    operations = /^application\/graphql\s*(;|$)/i.test(type) ? [{ query: text }] : [JSON.parse(text)].flat();
  } catch {
    return "writes";
  }
  if (!operations.every((each) => each && typeof each === "object")) return "writes";
  const documents = operations.map(({ query }) => (typeof query === "string" ? definitionsIn(query) : []));
  if (documents.flat().includes("mutation")) return "writes";
  const isQuery = (keywords: string[]): boolean =>
    keywords.includes("query") && keywords.every((keyword) => keyword === "query" || keyword === "fragment");
  return documents.length > 0 && documents.every(isQuery) ? "reads" : "unknown";
}

/**
 * Decides which of a run's POSTs are sent, and answers repeats from memory.
 *
 * Invariant: a POST that is not shown to read leaves at most once. It is known by its URL and body, and since a body
 * may hold a clock or a random id, also as the nth that its page makes to that path.
 */
export class Posts<Answer extends { bytes: number }> {
  readonly withheld: WithheldPosts = { count: 0, urls: [] };
  readonly #allowed: Glob[];
  readonly #signedIn: boolean;
  readonly #sent = new Set<number>();
  readonly #refused = new Set<number>();
  /** The least recently used comes first. */
  readonly #answers = new Map<number, { answer: Promise<Answer | undefined>; bytes: number }>();
  /** The POSTs to each path so far, for each rendering, which its signal stands for. */
  readonly #counts = new WeakMap<AbortSignal, Map<string, number>>();
  #bytes = 0;

  constructor(allowPost: readonly string[], signedIn: boolean) {
    this.#allowed = allowPost.map((text) => new Glob(text));
    this.#signedIn = signedIn;
  }

  /** Counts those that it does not allow. */
  allows(request: Post, effect: ReturnType<typeof effectOf> = effectOf(request)): boolean {
    if (effect === "reads" || (effect === "unknown" && !this.#signedIn)) return true;
    if (this.#allowed.some((glob) => glob.matches(request.url))) return true;
    this.withheld.count = this.#refused.add(contentOf(request)).size;
    const { urls } = this.withheld;
    const address = addressOf(request);
    if (urls.length < MAX_WITHHELD_URLS && !urls.includes(address)) urls.push(address);
    return false;
  }

  /** The response to a POST of `page`. Undefined if there was none, or if it is no longer kept and cannot be had again. */
  async once(
    request: SubRequest,
    page: string,
    send: (reads: boolean) => Promise<Answer | undefined>,
  ): Promise<Answer | undefined> {
    const content = contentOf(request);
    const headers = request.headers.filter(([name]) => !INCIDENTAL.test(name));
    const key = fingerprintOf(`${content} ${request.anonymous} ${headers.toSorted().join("\n")}`);
    const reads = effectOf(request) === "reads";
    const marks = reads ? [] : [content, this.#turnOf(request, page)];
    const isRepeat = marks.some((mark) => this.#sent.has(mark));
    for (const mark of marks) this.#sent.add(mark);

    for (let earlier = this.#answers.get(key); earlier; earlier = this.#answers.get(key)) {
      this.#answers.delete(key);
      this.#answers.set(key, earlier);
      const answer = await earlier.answer;
      if (answer) return answer;
    }
    return isRepeat ? undefined : this.#keep(key, send(reads));
  }

  #turnOf(request: SubRequest, page: string): number {
    const counts = this.#counts.get(request.signal) ?? new Map<string, number>();
    const address = addressOf(request);
    this.#counts.set(request.signal, counts.set(address, (counts.get(address) ?? 0) + 1));
    return fingerprintOf(`${page} ${address} ${counts.get(address)}`);
  }

  #keep(key: number, sending: Promise<Answer | undefined>): Promise<Answer | undefined> {
    const settle = (answer: Answer | undefined): Answer | undefined => {
      if (!answer) return void this.#answers.delete(key);
      kept.bytes = answer.bytes + OVERHEAD;
      this.#bytes += kept.bytes;
      for (const [oldest, { bytes }] of this.#answers) {
        if (this.#bytes <= KEPT_BYTES) break;
        // One that is under way has no size yet, and others may be waiting for it.
        if (bytes > 0) this.#answers.delete(oldest);
        this.#bytes -= bytes;
      }
      return answer;
    };
    const kept = { answer: sending.then(settle), bytes: 0 };
    this.#answers.set(key, kept);
    return kept.answer;
  }
}

function addressOf({ url }: Post): string {
  return originOf(url) + pathOf(url);
}

function contentOf({ url, body }: Post): number {
  return fingerprintOf(`${url} ${Buffer.from(body ?? []).toString("latin1")}`);
}
