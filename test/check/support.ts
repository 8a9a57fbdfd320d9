import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { type CheckOptions, type CheckReport, check, type Finding, type Seeds } from "../../src/index.js";
import { html, words } from "../support/pages.js";
import type { Web } from "../support/web.js";

/** A page with a text of its own, whose `lines` are its lines 4, 5 and so on. */
export function page(key: string, ...lines: string[]): string {
  return html(key, `<p>${words(key)}</p>\n${lines.join("\n")}`);
}

export const to = (href: string): string => `<a href="${href}">more</a>`;

export async function checked(targets: Seeds, options?: CheckOptions): Promise<CheckReport> {
  const report = await check(targets, { retries: 0, ...options });
  onTestFinished(() => report.close());
  return report;
}

/** Each finding as "severity kind page:line target", without the origins of `webs`. */
export function told(findings: Iterable<Finding>, ...webs: Pick<Web, "origin">[]): string[] {
  const short = (text: string): string => webs.reduce((rest, { origin }) => rest.replaceAll(origin, ""), text);
  return [...findings].map(({ severity, kind, page, line, target }) =>
    short(`${severity} ${kind} ${page}${line ? `:${line}` : ""} ${target ?? ""}`.trim()),
  );
}

export function writeFiles(root: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}
