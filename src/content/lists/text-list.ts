import { LIMITS } from "../../model/limits.js";
import { ABSOLUTE_URL, type ListParser, type UrlListBuilder } from "./url-list.js";

/** Reads a sitemap in text form: an absolute URL on each line. Other lines are passed over. */
export class TextListParser implements ListParser {
  readonly #list: UrlListBuilder;
  #unfinishedLine = "";

  constructor(list: UrlListBuilder) {
    this.#list = list;
  }

  write(text: string): void {
    const lines = text.split(/[\r\n]/);
    lines[0] = this.#unfinishedLine + lines[0];
    const last = lines.pop()!;
    // A line that is already too long is dropped when it ends; there is no need to keep more of it.
    this.#unfinishedLine = last.length > 2 * LIMITS.urlLength ? last.slice(0, LIMITS.urlLength + 1) : last;
    for (const line of lines) this.#readLine(line);
  }

  end(complete: boolean): void {
    if (complete) this.#readLine(this.#unfinishedLine);
  }

  #readLine(line: string): void {
    const href = line.trim();
    if (line.length > LIMITS.urlLength || !ABSOLUTE_URL.test(href)) return;
    this.#list.format = "text";
    this.#list.addListed({ href, kind: "page" });
  }
}
