import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { CatalogItem, CatalogList, OptionInfo } from "../../../server/api/catalog-schemas.js";
import type { Settings } from "../../../server/api/schemas.js";
import { get, post, send, withQuery } from "../../api.js";
import { isVacant, useCatalog } from "../../catalog.js";
import { useOptions } from "../../options.js";
import { Notice, Spinner } from "../../parts/feedback.js";
import { navigate, parameter } from "../../router.js";
import { AddressField, addressesIn, DraftForm, FieldError, useDraft } from "./draft.js";
import { Group, OptionFields, optionChanges, optionValues } from "./option-fields.js";
import { EntryFields, entryChange, entryValues } from "./schedule.js";

/** They are about the URLs that a crawl has already. */
const LATER = ["remove", "retryFailed"];

type Terms = Pick<Settings, "options" | "fixed" | "sendsLogin">;

export function LoginNotice(): VNode {
  return (
    <Notice tone="warn">
      This server's credentials go only to the sites that its owner has named. Any other address that you give here is
      crawled without them.
    </Notice>
  );
}

/** `into` is the id of a crawl that is empty. Without it, the crawl is made. */
function StartForm({ table, terms, into }: { table: OptionInfo[]; terms: Terms; into?: string }): VNode {
  const { renew } = useCatalog();
  const before = { ...entryValues(), ...optionValues(table, terms.options) };
  // Whoever looks at a crawl in a browser expects its pictures.
  const draft = useDraft({ ...before, assets: "true", seeds: parameter("seeds") ?? "" });
  const start = async (): Promise<void> => {
    const [entry, options] = [entryChange(draft, before), optionChanges(table, draft, before)];
    const seeds = await addressesIn(draft, "seeds");
    if (seeds.length === 0) throw new FieldError("seeds", "Give an address, such as https://example.com/docs/");
    // Another tab or a command may have begun a crawl there meanwhile.
    const { items } = await get<CatalogList>("/api/catalog");
    let crawl = items.find(({ id, seedCount }) => id === into && seedCount === 0)?.id;
    if (crawl) {
      await send("PATCH", `/api/catalog/${crawl}`, entry);
      await post(withQuery("/api/crawls", { crawl }), { seeds, ...options });
    } else crawl = (await post<CatalogItem>("/api/catalog", { ...entry, seeds, ...options })).id;
    await renew();
    navigate(withQuery("/", { crawl }));
    scrollTo(0, 0);
  };
  return (
    <DraftForm draft={draft} onSubmit={start}>
      <div class="card padded form">
        <AddressField
          draft={draft}
          label="Address of the site"
          hint="For one crawl of several addresses, put spaces between them or paste a list"
          isMain
        >
          <button type="submit" class="primary" aria-disabled={draft.action.isBusy}>
            Start crawl
          </button>
        </AddressField>
        {terms.sendsLogin && <LoginNotice />}
        <hr />
        <OptionFields table={table} draft={draft} fixed={terms.fixed} />
        <Group title="Name and schedule">
          <EntryFields draft={draft} />
        </Group>
      </div>
      <div class="actions">
        <button type="submit" aria-disabled={draft.action.isBusy}>
          Start with these options
        </button>
        <span class="muted small">It obeys robots.txt, and you can stop and resume at any time.</span>
      </div>
    </DraftForm>
  );
}

export function Welcome({ title, terms, into }: { title: string; terms?: Terms; into?: string }): VNode {
  const table = useOptions()?.filter(({ name }) => !LATER.includes(name));
  return (
    <div class="welcome">
      <h1>{title}</h1>
      <p class="muted">
        dragline follows a site's links politely and keeps every page. Then you can search it, check its links, see what
        changes, and export it.
      </p>
      {table && terms ? <StartForm table={table} terms={terms} into={into} /> : <Spinner />}
    </div>
  );
}

/** What the server's flags say about a crawl beside its own, which alone has its credentials. */
function termsOfOthers({ options, fixed, sendsLogin }: Terms): Terms {
  const names = fixed.filter((name) => !(sendsLogin && name === "click"));
  return { options: Object.fromEntries(names.map((name) => [name, options[name]!])), fixed: names, sendsLogin: false };
}

export function NewCrawl(): VNode {
  const own = useCatalog().crawls?.[0];
  const [terms, setTerms] = useState<Terms>();
  useEffect(() => {
    // The server's own crawl may be damaged or away. Its flags hold all the same.
    const unknown = (): Terms => ({ options: {}, fixed: [], sendsLogin: false });
    if (own)
      void get<Terms>(withQuery("/api/settings", { crawl: own.id }))
        .catch(unknown)
        .then(setTerms);
  }, [own?.id]);
  const into = own && isVacant(own) ? own.id : undefined;
  return <Welcome title="New crawl" terms={terms && (into ? terms : termsOfOthers(terms))} into={into} />;
}
