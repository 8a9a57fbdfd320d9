// The library's messages speak of flags and commands. Firecrawl's clients have its fields, which are fewer.
import { OPTIONS } from "../../api/settings/table.js";
import { messageWithoutCommand } from "../../model/errors.js";
import { flagOf } from "../../model/option-values.js";
import { FLAG, notingOwners } from "../wording.js";

/** Each begins a word, so none is found inside a URL. */
const PHRASES = Object.entries({
  "--insecure": "`skipTlsVerification: true`",
  "--timeout ([\\d.]*\\d)": "the `timeout` of $1 s",
  "--timeout(, or the library's interact)?|--max-time": "`timeout`",
  "--max-size": "the limit of",
  "--render auto": "`fastMode: false`",
  "--render never": "`fastMode: true`",
  "--render always": "`waitFor`",
  "--click CSS, or --allow-post GLOB for a POST": "a click in `actions`",
  "--screenshots": "A screenshot",
  "interact(?= needs| failed)": "A wait, an action or a screenshot",
  "--depth": "`maxDiscoveryDepth`",
  "outside --scope \\w+":
    "outside what is crawled (see `crawlEntireDomain`, `allowSubdomains` and `allowExternalLinks`)",
  "--scope domain": "`allowSubdomains: true`",
  "and --assets is off": "which is no page",
}).map(([phrase, words]) => [new RegExp(`(?<=^| )(?:${phrase})`, "gm"), words] as const);

/** These hold for Firecrawl's routes too. */
const OWNERS_FLAGS = new Set(Object.entries(OPTIONS).flatMap(([name, spec]) => (spec.serverWide ? flagOf(name) : [])));
const COMMAND = /(: |`)dragline [a-z]/;
/** Before each line and sentence, and before the advice that follows a semicolon. */
const BREAK = /(?=\n|; )|(?<=\.)(?= )/;

const flagsIn = (text: string): string[] => text.match(FLAG) ?? [];
const isOwners = (flag: string): boolean => OWNERS_FLAGS.has(flag.replace(/^--no-/, "--"));

/** Names the field in place of each flag, and leaves out advice that neither a request nor the owner can follow. */
export function inFirecrawlWords(message: string): string {
  const [cause, ...rest] = PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), message).split(BREAK);
  const advice = rest.map((part) => {
    if (!COMMAND.test(part) && flagsIn(part).every(isOwners)) return part;
    return /^;.*\.$/.test(part) ? "." : "";
  });
  const reworded = cause + advice.join("");
  return notingOwners(reworded, new Set(flagsIn(reworded).filter(isOwners)));
}

export function errorInFirecrawlWords(error: unknown): string {
  return inFirecrawlWords(messageWithoutCommand(error));
}
