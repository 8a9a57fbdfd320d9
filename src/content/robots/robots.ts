import { LIMITS } from "../../model/limits.js";
import { matchesWildcards, type Wildcards } from "../../url/glob.js";
import { asBuffer } from "../http/byte-source.js";
import { toUtf8 } from "../text/charset.js";
import { encodingOfBom } from "../text/encodings.js";
import { tokenOf } from "./product-token.js";
import { mergeUsage, parseUsage, splitUsagePath, type Usage } from "./usage.js";

export interface AccessRule extends PathPattern {
  /** For a Disallow rule, the line to show to the user. Absent from an Allow rule. */
  refusal?: string;
}

export interface UsageRule extends PathPattern {
  usage: Usage;
}

/** What one robots.txt (RFC 9309) says to one crawler. Plain data, which survives JSON. */
export interface Robots {
  /** In order of precedence: the first that matches decides. */
  rules: AccessRule[];
  crawlDelayMs?: number;
  /** As written, so possibly relative. */
  sitemaps: string[];
  /** Longest pattern first. */
  usage: UsageRule[];
}

/**
 * Each wildcard rule searches the path anew, so thousands of them and a very long URL would take seconds.
 * This many characters are searched for one URL: enough for 4,000 such rules and a path of 2,000 characters.
 */
const SEARCH_BUDGET = 8_000_000;

/** Whom a run of User-agent lines addresses. */
interface Audience {
  us: boolean;
  everyone: boolean;
}

/** `agent` is the crawler's product token. Bytes past `LIMITS.robotsBytes` are ignored. */
export function parseRobots(body: Uint8Array, agent: string): Robots {
  const all = [...readRecords(body)];
  const robots: Robots = { rules: [], sitemaps: [], usage: [] };

  for (const { field, octets } of recordsFor(all, agent.toLowerCase())) {
    if (field === "usage") {
      const { path, preferences } = splitUsagePath(octets);
      robots.usage.push({ ...compilePattern(path || "/"), usage: parseUsage(preferences) });
    } else if (field === "crawl-delay") {
      const delayMs = parseDelayMs(octets);
      if (delayMs !== undefined) robots.crawlDelayMs = Math.max(delayMs, robots.crawlDelayMs ?? 0);
    } else if (octets !== "") {
      const pattern = compilePattern(octets);
      robots.rules.push(field === "allow" ? pattern : { ...pattern, refusal: `Disallow: ${textOf(octets)}` });
    }
  }
  // §2.2.2: the longest match decides, and Allow wins a tie.
  robots.rules.sort((a, b) => b.length - a.length || Number("refusal" in a) - Number("refusal" in b));
  robots.usage.sort((a, b) => b.length - a.length);

  // §2.2.4: Sitemap lines belong to no group.
  const sitemaps = all.filter(({ field, octets }) => field === "sitemap" && octets !== "");
  robots.sitemaps = [...new Set(sitemaps.map(({ octets }) => textOf(octets)))];
  return robots;
}

/** The line that refuses this path, such as `Disallow: /private`, or undefined if it may be fetched. */
export function disallowingRule(robots: Robots, pathAndQuery: string): string | undefined {
  // §2.2.2: the file itself is always allowed.
  if (robots.rules.length === 0 || pathAndQuery === "/robots.txt") return undefined;
  const path = normalisePath(pathAndQuery);
  let searched = 0;
  for (const rule of robots.rules) {
    if (matchesWildcards(rule, path)) return rule.refusal;
    searched += searchCost(rule, path);
    if (searched > SEARCH_BUDGET) return "too many wildcard rules to check a URL this long";
  }
  return undefined;
}

/** For each purpose, the longest matching pattern that mentions it decides. Among equals a refusal wins. */
export function usageFor(robots: Robots, pathAndQuery: string): Usage {
  if (robots.usage.length === 0) return {};
  const path = normalisePath(pathAndQuery);
  let decided: Usage = {};
  let amongEquals: Usage = {};
  let length = -1;
  let searched = 0;
  for (const rule of robots.usage) {
    searched += searchCost(rule, path);
    if (searched > SEARCH_BUDGET) return { search: false, "ai-input": false, "ai-train": false };
    if (!matchesWildcards(rule, path)) continue;
    if (rule.length !== length) {
      decided = { ...amongEquals, ...decided };
      amongEquals = {};
      length = rule.length;
    }
    amongEquals = mergeUsage(amongEquals, rule.usage);
  }
  return { ...amongEquals, ...decided };
}

/** §2.2.1: the records of every group that names the crawler or, if none does, of every `*` group. */
function recordsFor(records: RobotsRecord[], agent: string): RobotsRecord[] {
  const ours: RobotsRecord[] = [];
  const everyones: RobotsRecord[] = [];
  let named = false;
  // Only a rule ends a group's User-agent lines (§2.2.4). But whoever writes a Crawl-delay under one name, and
  // another under the next, means them apart; so records outside the RFC go to the latest run of names alone.
  let group: Audience = { us: false, everyone: false };
  let latestRun: Audience = { us: true, everyone: true };
  let groupHasRules = true;
  let runHasRecords = true;

  for (const record of records) {
    if (record.field === "sitemap") continue;
    if (record.field === "user-agent") {
      if (groupHasRules) group = { us: false, everyone: false };
      if (runHasRecords) latestRun = { us: false, everyone: false };
      groupHasRules = runHasRecords = false;
      if (/^\*(?:\s|$)/.test(record.octets)) group.everyone = latestRun.everyone = true;
      else if (record.octets.split(",").some((name) => tokenOf(name) === agent)) named = group.us = latestRun.us = true;
      continue;
    }
    const isRule = record.field === "allow" || record.field === "disallow";
    const audience = isRule ? group : latestRun;
    if (audience.us) ours.push(record);
    if (audience.everyone) everyones.push(record);
    groupHasRules ||= isRule;
    runHasRecords = true;
  }
  return named ? ours : everyones;
}

function parseDelayMs(value: string): number | undefined {
  const seconds = Number.parseFloat(value.replace(",", "."));
  return seconds >= 0 ? Math.min(Math.round(seconds * 1000), Number.MAX_SAFE_INTEGER) : undefined;
}

/** A path pattern of robots.txt (RFC 9309 §2.2.3), spelled as `normalisePath` spells paths. */
interface PathPattern extends Wildcards {
  /** Its length in octets. Of several matching patterns the longest decides (§2.2.2). */
  length: number;
}

const NEEDS_RESPELLING = /[^\w\-.~/?=&:@!()+,;[\]]/;
const RESPELLED = /%[0-9a-f]{2}|[^\w\-.~/?=&:@!()+,;[\]]/gi;
const UNRESERVED = /[\w\-.~]/;

/**
 * Gives equal paths one spelling (§2.2.2): unreserved characters bare, reserved ones as written, all else escaped.
 * `*` and `$` are escaped too, since that is how a pattern names them literally (§2.2.3).
 */
function normaliseOctets(octets: string): string {
  return octets.replace(RESPELLED, (found) => {
    const code = found.length === 1 ? found.charCodeAt(0) : Number.parseInt(found.slice(1), 16);
    const character = String.fromCharCode(code);
    return UNRESERVED.test(character) ? character : `%${code.toString(16).toUpperCase().padStart(2, "0")}`;
  });
}

function normalisePath(pathAndQuery: string): string {
  if (!NEEDS_RESPELLING.test(pathAndQuery)) return pathAndQuery || "/";
  return normaliseOctets(Buffer.from(pathAndQuery).toString("latin1"));
}

/** `octets` holds one byte of the file in each character, so that a file in any charset keeps its bytes. */
function compilePattern(octets: string): PathPattern {
  const anchored = octets.endsWith("$");
  const parts = (anchored ? octets.slice(0, -1) : octets).split(/\*+/).map(normaliseOctets);
  return { parts, anchored, length: parts.join("*").length + Number(anchored) };
}

/** At most how many characters `matchesWildcards` searches through. */
function searchCost({ parts }: PathPattern, normalisedPath: string): number {
  return parts.length > 1 && normalisedPath.startsWith(parts[0]!) ? normalisedPath.length : 0;
}

type Field = "user-agent" | "allow" | "disallow" | "crawl-delay" | "sitemap" | "usage";

/** One line of robots.txt. Each character of `octets`, its value, is one byte of the file. */
interface RobotsRecord {
  field: Field;
  octets: string;
}

/** RFC 9309 §2.3.1.5 asks for every parseable rule to be used, so the usual misspellings are read too. */
const SPELLINGS: [Field, string][] = [
  ["user-agent", "user[-_ ]?agents?"],
  ["allow", "all?ow(?:ed)?"],
  ["disallow", "dis{0,2}-?all?[oa]w(?:ed)?"],
  ["crawl-delay", "crawl[-_ ]?delay"],
  ["sitemap", "site[-_ ]?maps?"],
  ["usage", "content-(?:signals?|usage)"],
];

/** A field's name and its colon, which people sometimes forget. Capture group n + 1 stands for `SPELLINGS[n]`. */
const FIELD = new RegExp(`^[ \\t]*(?:${SPELLINGS.map(([, name]) => `(${name})`).join("|")})(?:[ \\t]*:|[ \\t])`, "i");

/** The records of a file, in order (§2.2). Comments and lines of any other kind are left out. */
function* readRecords(body: Uint8Array): Generator<RobotsRecord> {
  const lines = octetsOf(body.subarray(0, LIMITS.robotsBytes)).split(/[\r\n]/);
  // §2.5: what is left of a line that the limit cuts could allow or refuse far more than the whole line.
  const next = body[LIMITS.robotsBytes];
  if (body.length >= LIMITS.robotsBytes && next !== 0x0a && next !== 0x0d) lines.pop();

  for (const line of lines) {
    const name = FIELD.exec(line);
    if (!name) continue;
    const [field] = SPELLINGS.find((_, index) => name[index + 1] !== undefined)!;
    const comment = line.indexOf("#");
    const octets = trimBlanks(line.slice(name[0].length, comment < 0 ? undefined : comment));
    // Without a colon, only a single word is taken for a value: "Allow us to explain" is prose.
    if (name[0].endsWith(":") || /^[^ \t]+$/.test(octets)) yield { field, octets };
  }
}

/** The text that a record's bytes spell in UTF-8. */
function textOf(octets: string): string {
  return Buffer.from(octets, "latin1").toString();
}

function octetsOf(body: Uint8Array): string {
  const bytes = asBuffer(body);
  const encoding = encodingOfBom(bytes);
  if (encoding?.startsWith("utf-16")) return toUtf8(bytes.subarray(0, bytes.length & ~1), encoding).toString("latin1");
  // Editors also leave the first part of a byte order mark behind.
  return bytes.toString("latin1").replace(/^\xef(?:\xbb\xbf?)?/, "");
}

/** `String.trim` would also take byte A0, which ends many UTF-8 letters. */
function trimBlanks(octets: string): string {
  let start = 0;
  let end = octets.length;
  while (start < end && octets.charCodeAt(start) <= 0x20) start++;
  while (end > start && octets.charCodeAt(end - 1) <= 0x20) end--;
  return octets.slice(start, end);
}
