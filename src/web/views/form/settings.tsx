import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CatalogItem, OptionInfo } from "../../../server/api/catalog-schemas.js";
import type { Settings } from "../../../server/api/schemas.js";
import { post, send, withQuery } from "../../api.js";
import { useCatalog, useCrawl } from "../../catalog.js";
import { useJson } from "../../loading.js";
import { useOptions } from "../../options.js";
import { Dialog } from "../../parts/controls.js";
import { Spinner, When } from "../../parts/feedback.js";
import { VERBATIM } from "../../parts/fields.js";
import { navigate } from "../../router.js";
import { useStatus } from "../../status.js";
import { count } from "../../wording.js";
import { AddressField, addressesIn, type Draft, DraftForm, useDraft } from "./draft.js";
import { LoginNotice } from "./new-crawl.js";
import { OptionFields, optionChanges, optionValues } from "./option-fields.js";
import { EntryFields, entryChange, entryValues } from "./schedule.js";

/** A seed's field has its URL for a name. It is removed by being emptied, so its row stays where it is. */
function SeedRow({ url, at, draft }: { url: string; at: number; draft: Draft }): VNode {
  const [isRemoved, error] = [draft.values[url] === "", draft.errorOf(url)];
  const verb = isRemoved ? "Keep" : "Remove";
  return (
    <li class="field">
      <div class="address">
        <input
          {...VERBATIM}
          {...draft.bind(url)}
          type="text"
          inputMode="url"
          placeholder={url}
          aria-label={`Address ${at + 1}`}
          aria-invalid={Boolean(error)}
        />
        <button type="button" aria-label={`${verb} ${url}`} onClick={() => draft.set(url, isRemoved ? url : "")}>
          {verb}
        </button>
      </div>
      <div class="notes">{error && <p role="alert">{error}</p>}</div>
    </li>
  );
}

interface SeedChanges {
  seeds: string[];
  remove: string[];
  /** The new ones that are on another site. A corrected port is no other site. */
  foreign: string[];
}

async function seedChanges(draft: Draft, known: string[]): Promise<SeedChanges> {
  const edited = known.filter((url) => draft.values[url]!.trim() !== url);
  const corrected = (await Promise.all(edited.map((url) => addressesIn(draft, url)))).flat();
  const added = await addressesIn(draft, "seeds");
  const elsewhere = (urls: string[], part: "host" | "hostname"): string[] => {
    const siteOf = (url: string): string => new URL(url)[part].replace(/^www\./, "");
    const sites = new Set(known.map(siteOf));
    return urls.filter((url) => !sites.has(siteOf(url)));
  };
  const seeds = [...corrected, ...added];
  const foreign = [...elsewhere(corrected, "hostname"), ...elsewhere(added, "host")];
  return { seeds, remove: edited.filter((url) => !seeds.includes(url)), foreign };
}

function SettingsForm(props: { crawl: CatalogItem; settings: Settings; table: OptionInfo[] }): VNode {
  const { crawl } = props;
  const { seeds, seedCount, options, fixed, sendsLogin } = props.settings;
  const table = props.table.filter(({ name }) => name !== "remove" || seedCount > seeds.length);
  const ofCrawl: Record<string, string> = {
    ...optionValues(table, options),
    ...Object.fromEntries(seeds.map((url) => [url, url])),
    seeds: "",
  };
  const [ofEntry, setOfEntry] = useState(entryValues(crawl));
  const draft = useDraft({ ...ofCrawl, ...ofEntry });
  const [{ renew }, { running, fetched }] = [useCatalog(), useStatus()];
  const [doubted, setDoubted] = useState<SeedChanges>();
  const [isSaved, setSaved] = useState(false);
  const differs = (before: Record<string, string>): boolean =>
    Object.entries(before).some(([name, value]) => draft.values[name]!.trim() !== value);

  const save = async (confirmed?: SeedChanges): Promise<void> => {
    const [entry, changes] = [entryChange(draft, ofEntry), optionChanges(table, draft, ofCrawl)];
    const { foreign, ...moves } = confirmed ?? (await seedChanges(draft, seeds));
    if (!confirmed && foreign.length > 0 && fetched > 0) return setDoubted({ ...moves, foreign });
    await send("PATCH", `/api/catalog/${crawl.id}`, entry).then(renew);
    setOfEntry(Object.fromEntries(Object.keys(ofEntry).map((name) => [name, draft.values[name]!.trim()])));
    if (!differs(ofCrawl)) return setSaved(true);
    if (running) await post("/api/stop");
    await post("/api/crawls", { ...changes, seeds: moves.seeds, remove: [moves.remove, changes.remove ?? []].flat() });
    await renew();
    navigate("/");
    scrollTo(0, 0);
  };
  const decide = async (choice: string): Promise<void> => {
    if (choice === "new") navigate(withQuery("/new", { seeds: doubted!.foreign.join(" ") }));
    else void draft.submit(() => save(doubted));
  };
  const ofRun = running ? "Saving stops the run, and starts another." : "Saving starts a run.";
  const note = differs(ofCrawl) ? ofRun : differs(ofEntry) ? "Not saved yet." : isSaved ? "Saved." : "";
  const others = [...new Set(doubted?.foreign.map((url) => new URL(url).host))];
  return (
    <>
      <DraftForm draft={draft} onSubmit={save}>
        <div class="save-bar">
          <h1>Settings</h1>
          <span class="muted small" role="status">
            {note}
          </span>
          <button type="submit" class="primary" aria-disabled={draft.action.isBusy}>
            Save
          </button>
        </div>
        <section class="card padded form">
          <h2>Addresses</h2>
          <ul class="seeds">
            {seeds.map((url, at) => (
              <SeedRow key={url} url={url} at={at} draft={draft} />
            ))}
          </ul>
          <p class="muted small">
            Type over an address to correct it. The pages of one that is removed are kept.
            {seedCount > seeds.length &&
              ` ${count(seedCount - seeds.length)} more are not shown: see “Addresses to remove” under “What to crawl”.`}
          </p>
          <AddressField
            draft={draft}
            label="Add addresses to this crawl"
            hint="Another site is better off in a crawl of its own"
          />
          {sendsLogin && <LoginNotice />}
        </section>
        <section class="card padded form">
          <h2>Name and schedule</h2>
          <EntryFields draft={draft} schedule={crawl.schedule} />
        </section>
        <section class="card padded form">
          <h2>Options</h2>
          <OptionFields table={table} draft={draft} fixed={fixed} />
        </section>
        <p class="muted small">
          The crawl is kept in <code>{crawl.where}</code>. It can be deleted under <a href="/crawls">All crawls</a>.
        </p>
      </DraftForm>
      {doubted && (
        <Dialog
          title="That is another site"
          choices={{ add: "Add to this crawl", new: "Make a new crawl" }}
          onSubmit={decide}
          onClose={() => setDoubted(undefined)}
        >
          <p>
            In “{crawl.name}”, the pages of {others[0]}
            {others.length > 1 && ` and ${count(others.length - 1)} more`} would share its settings, search and exports,
            and could not be taken out again.
          </p>
        </Dialog>
      )}
    </>
  );
}

export function CrawlSettings(): VNode {
  const [crawl, table] = [useCrawl(), useOptions()];
  return (
    <When loaded={useJson<Settings>("/api/settings", {}, {})}>
      {(settings) => (crawl && table ? <SettingsForm crawl={crawl} settings={settings} table={table} /> : <Spinner />)}
    </When>
  );
}
