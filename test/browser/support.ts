import { readdirSync, readFileSync } from "node:fs";
import { afterAll, expect, onTestFinished } from "vitest";
import type { Load, Rendered, RenderRequest, RenderResult, SubRequest } from "../../src/model/renderer.js";
import { type BrowserOptions, BrowserRenderer } from "../../src/net/browser/renderer.js";
import type { WebFetcher } from "../../src/net/fetcher.js";
import { bytesOf, tempFetcher } from "../support/fetcher.js";
import { chromium } from "../support/programs.js";
import { served } from "../support/web.js";

export const executable = chromium();

export const script = (code: string) => `<p>page</p><script type="module">${code}</script>`;
export const javascript = (code: string, headers = {}) => served("text/javascript", code, headers);

/** A renderer and a fetcher, joined as a crawl joins them but with no gates. */
export class Rig {
  readonly renderer: BrowserRenderer;
  asked: SubRequest[] = [];
  fetcher: WebFetcher | undefined;

  constructor(options: Partial<BrowserOptions> = {}) {
    this.renderer = new BrowserRenderer({
      executable: executable!,
      userAgent: "dragline/test",
      cookies: {
        visibleAt: (url) => this.fetcher?.scriptCookies.visibleAt(url) ?? [],
        setByScript: (url, line) => this.fetcher?.scriptCookies.setByScript(url, line),
      },
      ...options,
    });
  }

  use(fetcher: WebFetcher): WebFetcher {
    this.fetcher = fetcher;
    this.asked = [];
    onTestFinished(() => {
      this.fetcher = undefined;
    });
    return fetcher;
  }

  async attempt(url: string, more: Partial<RenderRequest> = {}): Promise<RenderResult> {
    const fetcher = this.fetcher ?? this.use(tempFetcher());
    const fetch = async (request: Pick<SubRequest, "url">) => {
      const result = await fetcher.fetch(request).result;
      return result.kind === "failure" ? undefined : { ...result, body: bytesOf(result) };
    };
    const load: Load = (request) => {
      this.asked.push(request);
      return fetch(request);
    };
    const response = (await fetch({ url: url.split("#")[0]! }))!;
    return this.renderer.render({ url, response, load, timeoutMs: 30_000, ...more });
  }

  /** `text` is the document without its scripts. */
  async render(url: string, more: Partial<RenderRequest> = {}): Promise<Rendered & { text: string }> {
    const result = await this.attempt(url, more);
    expect(result).toMatchObject({ kind: "rendered" });
    const rendered = result as Rendered;
    return { ...rendered, text: `${Buffer.from(rendered.html)}`.replace(/<script.*?<\/script>/gs, "") };
  }
}

/** One browser for all the tests of a file. */
export function sharedRig(): Rig {
  const rig = new Rig();
  afterAll(() => rig.renderer.close());
  return rig;
}

export function tempRig(options: Partial<BrowserOptions> = {}): Rig {
  const rig = new Rig(options);
  onTestFinished(() => rig.renderer.close());
  return rig;
}

/** The live processes of the browsers that `owner` started, known by the profile on their command lines. Linux only. */
export function browserProcesses(owner = process.pid): { pid: number; command: string }[] {
  return readdirSync("/proc").flatMap((name) => {
    try {
      const command = readFileSync(`/proc/${Number(name)}/cmdline`, "latin1");
      return command.includes(`dragline-browser-${owner}-`) ? { pid: Number(name), command } : [];
    } catch {
      return [];
    }
  });
}
