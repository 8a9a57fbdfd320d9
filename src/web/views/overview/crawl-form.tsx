import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CrawlRequest } from "../../../server/api/requests.js";
import type { Settings } from "../../../server/api/schemas.js";
import { post } from "../../api.js";
import { useAction } from "../../loading.js";
import { takeFocus } from "../../parts/controls.js";
import { Notice } from "../../parts/feedback.js";
import { useStatus } from "../../status.js";

const SCOPES: Record<string, string> = {
  prefix: "This folder and below",
  host: "The whole site",
  domain: "The site and its subdomains",
  any: "Wherever links lead",
};

function requestOf(form: FormData): CrawlRequest {
  const text = (name: string): string => String(form.get(name) ?? "").trim();
  const number = (name: string): number | null => (text(name) ? Number(text(name)) : null);
  return {
    seeds: text("seeds")
      .split(/\s+(?=https?:\/\/)/i)
      .filter(Boolean),
    scope: text("scope") as CrawlRequest["scope"],
    maxPages: number("maxPages"),
    depth: number("depth"),
    topic: text("topic") || null,
    assets: form.has("assets"),
    external: !form.has("stay"),
  };
}

export function CrawlForm({ settings, onStarted }: { settings: Settings; onStarted?(): void }): VNode {
  const { running } = useStatus();
  const { run, isBusy, error } = useAction();
  const { options, fixed, seedCount, sendsLogin } = settings;
  const [scope, setScope] = useState(`${options.scope}`);
  const isNew = seedCount === 0;
  const submit = (event: Event): void => {
    event.preventDefault();
    const request = requestOf(new FormData(event.target as HTMLFormElement));
    void run(() => post("/api/crawls", request).then(onStarted));
  };
  return (
    <form class="crawl-form card padded" onSubmit={submit}>
      <div class="address">
        <label class="field">
          {isNew ? "Address of the site" : "Another address, to add to this crawl (optional)"}
          <input
            ref={takeFocus}
            name="seeds"
            type="text"
            inputMode="url"
            placeholder="https://example.com/docs/"
            autocapitalize="none"
            spellcheck={false}
            required={isNew}
          />
        </label>
        <button type="submit" class="primary" disabled={isBusy || running}>
          {isBusy ? "Starting…" : isNew ? "Start crawl" : "Save and crawl"}
        </button>
      </div>
      {sendsLogin && (
        <Notice tone="warn">
          This server's credentials go only to the sites that its owner has named. Any other address that you give here
          is crawled without them.
        </Notice>
      )}
      {error && <Notice tone="bad">{error}</Notice>}
      <div class="options">
        <label class="field">
          How far to go
          <select name="scope" value={scope} onChange={(event) => setScope(event.currentTarget.value)}>
            {Object.entries(SCOPES).map(([kind, text]) => (
              <option key={kind} value={kind}>
                {text}
              </option>
            ))}
          </select>
        </label>
        <label class="field">
          At most this many URLs
          <input
            name="maxPages"
            type="number"
            min="1"
            placeholder="No limit"
            defaultValue={`${options.maxPages ?? ""}`}
          />
        </label>
        <label class="field">
          At most this many links deep
          <input name="depth" type="number" min="0" placeholder="No limit" defaultValue={`${options.depth ?? ""}`} />
        </label>
        <label class="field">
          Pages on this topic first
          <input name="topic" type="text" placeholder="Any topic" defaultValue={`${options.topic ?? ""}`} />
        </label>
        <label class="check">
          <input name="assets" type="checkbox" defaultChecked={isNew || options.assets === true} />
          <span>
            Save images and styles<small>For image search, and copies that look right</small>
          </span>
        </label>
        <label class="check">
          <input name="stay" type="checkbox" defaultChecked={!options.external} disabled={fixed.includes("external")} />
          <span>
            Contact no other site
            <small>
              {fixed.includes("external") ? "Set when the server was started" : "Not even for a page's images"}
            </small>
          </span>
        </label>
      </div>
    </form>
  );
}
