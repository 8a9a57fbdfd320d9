import { isIP } from "node:net";
import { InputError } from "../../model/errors.js";
import { plural } from "../../model/units.js";
import { canonicalHost } from "../../url/domain.js";
import { quoteUrl } from "../../url/seed.js";
import { bareCell, readTable } from "./table.js";
import { decodeTextFile, Warnings } from "./text-file.js";

export interface HostList {
  /** As `URL.hostname` spells them, so an IPv6 address is in brackets. Each comes once. */
  hosts: string[];
  warnings: string[];
}

const HOST_HEADINGS = [/^(?:host|domain)(?: ?name)?s?$/, /\b(?:hosts?|domains?|(?:web ?)?sites?|urls?|address|ip)\b/];

/** Where hosts files send the names that they block, and the addresses of their standard entries. */
const SINK_ADDRESS = /^(?:0\.0\.0\.0|127\.[\d.]+|255\.255\.255\.255|::[01]?|f[ef][\da-f]{2}::.*)$/i;
const STANDARD_NAME = /^(?:localhost[46]?(?:\.localdomain[46]?)?|local|broadcasthost|ip6-[a-z]+|0\.0\.0\.0)$/i;
/** An ad blocker's rule for every request to a domain, or with `@@` or `badfilter` one that takes that back. */
const DOMAIN_RULE = /^(@@)?\|\|([^\s/^$|]+)(?:\^\|?|\/\*?)?(?:\$((?:,?(?:important|all|doc|document|badfilter))+))?$/;
/** Its other rules hide elements, run scripts, make exceptions, or block only some requests. */
const OTHER_RULE =
  /^(?:@@|\|\||\|https?:|\/\S|[^\s#/]+(?:#@?[?$%]{0,2}#|\$@?\$)|(?!https?:)[^\s#]*(?:\^|\$(?:[a-z~]|[13]p)))/;
/** Where a file says that it holds such rules, any other line is a pattern for parts of URLs unless it is a name. */
const RULES_HEADER = /^\s*\[Adblock/i;
const PLAIN_NAME = /^[\p{L}\p{N}][\p{L}\p{N}.-]*\.\p{L}[\p{L}\p{N}-]+$/u;

/** The hosts in a plain list, a hosts file or a table. */
export function parseHostList(bytes: Uint8Array, name: string): HostList {
  const text = decodeTextFile(bytes, name, "CSV or plain text");
  if (/^\s*(?:\{|\[\s*["{]|<[!?]|<html)/i.test(text)) {
    throw new InputError(`${name} is JSON, HTML or XML. Give a text file with one host on each line.`);
  }
  const warnings = new Warnings(name);
  const entries: { line: number; text: string; host: string | undefined }[] = [];

  const excepted = new Set<string | undefined>();
  const otherRules: number[] = [];
  const hasOnlyRules = RULES_HEADER.test(text);

  // Rules and the lines of a hosts file are taken out first: their bars, commas and tabs do not separate columns.
  const otherLines = text.split("\n").map((content, index) => {
    const [line, rule] = [index + 1, content.trim()];
    if (/^(?:$|!|#(?![,;|\t])|;\s|\[Adblock)/i.test(rule)) return "";
    const [, exception, domain, options] = DOMAIN_RULE.exec(rule) ?? [];
    const host = domain && hostIn(`.${domain.replace(/^\*?\./, "")}`);
    const names = namesOnHostsLine(content);
    if (host && (exception || options?.includes("badfilter"))) excepted.add(host);
    else if (host) entries.push({ line, text: rule, host });
    else if (names)
      for (const word of names) entries.push({ line, text: word, host: hostIn(word) ?? canonicalHost(word) });
    else if (!rule.startsWith("//") && (hasOnlyRules ? !PLAIN_NAME.test(rule) : OTHER_RULE.test(rule)))
      otherRules.push(line);
    else return content;
    return "";
  });
  if (otherRules.length > 0) {
    const rules = plural(otherRules.length, "ad blocker's rule");
    warnings.add(otherRules[0]!, `left out ${rules}, from here on. Only one such as ||example.com^ blocks a host.`);
  }

  const kind = { headings: HOST_HEADINGS, isValue: (cell: string): boolean => hostIn(bareCell(cell)) !== undefined };
  // Doubts about where a URL ends are not passed on: they cannot change its host.
  const { rows, columns } = readTable(otherLines, name, kind, new Warnings(name));
  for (const { line, cells } of rows) {
    const addresses = cells.length === 1 ? cells : columns.map((column) => cells[column] ?? "");
    if (addresses.every((cell) => cell === "")) warnings.add(line, "this row has no host.");
    for (const cell of addresses.map(bareCell)) {
      const words = cell.split(/[\s,;]+/).filter((word) => word !== "");
      for (const word of words.every(hostIn) ? words : [cell]) entries.push({ line, text: word, host: hostIn(word) });
    }
  }

  const hosts = new Set<string>();
  for (const { line, text, host } of entries.sort((a, b) => a.line - b.line)) {
    if (host && excepted.has(host)) continue;
    if (host) hosts.add(host);
    else warnings.add(line, `${quoteUrl(text)} is not a host. Write one name or address, such as example.com.`);
  }
  if (hosts.size === 0) throw warnings.nothingUsable("host", "Put one on each line, such as example.com.");
  return { hosts: [...hosts], warnings: warnings.messages };
}

/** The names after the address on a line in hosts-file form, or undefined for any other line. */
function namesOnHostsLine(line: string): string[] | undefined {
  const [address = "", ...names] = line.split("#", 1)[0]!.trim().split(/\s+/);
  if (names.length === 0 || !isIP(address)) return undefined;
  // After any other address may come a note about it, or more addresses.
  const mapsNames = SINK_ADDRESS.test(address) || (hostIn(names[0]!) !== undefined && !isIP(names[0]!));
  return mapsNames ? names.filter((name) => !STANDARD_NAME.test(name)) : undefined;
}

function hostIn(text: string): string | undefined {
  // A range such as 10.0.0.0/8 is refused, since blocking its first address alone would mislead.
  if (/\s/.test(text) || /^(?:[\d.]+|[\da-f]*:[\da-f]*:[\da-f:]*)\/\d+$/i.test(text)) return undefined;
  const prefix = /^(?:(?:[a-z]+:)?\/\/(?:[^/?#]*@)?)?(?:\*?\.)?/i.exec(text)![0];
  const host = canonicalHost(text.slice(prefix.length).split(/[/?#]/, 1)[0]!);
  // A lone word is more likely a title or a note than a host.
  return host && (prefix !== "" || host === "localhost" || /[.:]/.test(host)) ? host : undefined;
}
