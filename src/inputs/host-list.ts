import { isIP } from "node:net";
import { InputError } from "../model/errors.js";
import { quoteUrl } from "../url/seed.js";
import { canonicalHost } from "./host-name.js";
import { bareCell } from "./list-cell.js";
import { readTable } from "./table.js";
import { decodeTextFile } from "./text-file.js";
import { Warnings } from "./warnings.js";

export interface HostList {
  /** As `URL.hostname` spells them, so an IPv6 address is in brackets. Each comes once. */
  hosts: string[];
  warnings: string[];
}

const HOST_HEADINGS = [/^(?:host|domain)(?: ?name)?s?$/, /\b(?:hosts?|domains?|(?:web ?)?sites?|urls?|address|ip)\b/];

/** Where hosts files send the names that they block, and the addresses of their standard entries. */
const SINK_ADDRESS = /^(?:0\.0\.0\.0|127\.[\d.]+|255\.255\.255\.255|::[01]?|f[ef][\da-f]{2}::.*)$/i;
const STANDARD_NAME = /^(?:localhost[46]?(?:\.localdomain[46]?)?|local|broadcasthost|ip6-[a-z]+|0\.0\.0\.0)$/i;
/** An ad blocker's rule for a whole domain. Its bars do not separate columns. */
const BLOCKER_RULE = /^\|\|(\S+)\^\s*$/;

/** The hosts in a plain list, a hosts file or a table. */
export function parseHostList(bytes: Uint8Array, name: string): HostList {
  const text = decodeTextFile(bytes, name, "CSV or plain text");
  if (/^\s*(?:\{|\[\s*["{]|<[!?]|<html)/i.test(text)) {
    throw new InputError(`${name} is JSON, HTML or XML. Give a text file with one host on each line.`);
  }
  const warnings = new Warnings(name);
  const entries: { line: number; text: string; host: string | undefined }[] = [];

  // Lines of a hosts file are taken out first: their tabs do not separate columns.
  const otherLines = text.split("\n").map((content, index) => {
    if (/^\s*(?:!|;\s|\[Adblock)/i.test(content)) return "";
    const names = namesOnHostsLine(content);
    for (const word of names ?? [])
      entries.push({ line: index + 1, text: word, host: hostIn(word) ?? canonicalHost(word) });
    return names ? "" : content.replace(BLOCKER_RULE, ".$1");
  });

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
