import type { VNode } from "preact";
import type { Content, PageDetails } from "../../../server/api/schemas.js";
import { useJson } from "../../loading.js";
import { Empty, When } from "../../parts/feedback.js";
import { Icon } from "../../parts/icons.js";
import { Choices } from "../../parts/layout.js";
import { Markdown } from "../../parts/markdown.js";
import { parameter } from "../../router.js";
import { useArchive } from "../../status.js";
import { moment } from "../../wording.js";

/** Beyond this, only the source is quick to show. */
const MAX_FORMATTED_LENGTH = 500_000;
/** What a browser shows in a sandbox. The rest it can only save. */
const FRAMED = /^(text|image)\/|[/+](xml|json|javascript)$/;

export function Text({ page: { url } }: { page: PageDetails }): VNode {
  return (
    <When loaded={useJson<Content>("/api/page/content", { url }, {})}>
      {({ markdown, error }) =>
        markdown ? (
          <>
            <Choices name="as" label="Form" of={{ "": "Formatted", source: "Markdown source" }} />
            <div class="card padded">
              {parameter("as") || markdown.length > MAX_FORMATTED_LENGTH ? (
                <pre class="source-text">{markdown}</pre>
              ) : (
                <Markdown text={markdown} />
              )}
            </div>
          </>
        ) : (
          <Empty icon="list" title="There is no text">
            <p>
              {error
                ? `It cannot be read: ${error}`
                : "Text is read from pages and documents that were fetched without an error."}
            </p>
          </Empty>
        )
      }
    </When>
  );
}

export function ArchivedCopy({ page }: { page: PageDetails }): VNode {
  const archived = useArchive();
  const wanted = parameter("at");
  const stored = page.history.filter((visit) => visit.stored && visit.version);
  const visit = stored.find(({ at }) => at === wanted) ?? stored.at(-1);
  if (!visit) return <Empty icon="copies" title="No copy of this URL is stored" />;
  const address = archived(page.url, visit.at === wanted ? Date.parse(wanted) : undefined);
  if (page.mediaType && !FRAMED.test(page.mediaType)) {
    return (
      <Empty icon="download" title="This file cannot be shown here">
        <a class="button primary" href={address} download="">
          Save the copy of {moment(visit.at)}
        </a>
      </Empty>
    );
  }
  return (
    <section class="card">
      <header>
        <span class="muted">As it was on {moment(visit.at)}. Its scripts and forms are off.</span>
        <a href={address} target="_blank" rel="noopener noreferrer">
          Open in a tab <Icon name="outside" />
        </a>
      </header>
      <iframe key={address} class="copy" title="The archived copy" sandbox="" src={address} />
    </section>
  );
}

export function Screenshot({ page }: { page: PageDetails }): VNode {
  const address = `${useArchive()(page.url)}&screenshot`;
  if (!page.screenshot) return <Empty icon="copies" title="No screenshot of this URL is stored" />;
  return (
    <section class="card">
      <header>
        <span class="muted">As the crawl's browser showed it.</span>
        <a href={address} target="_blank" rel="noopener noreferrer">
          Open in a tab <Icon name="outside" />
        </a>
      </header>
      <img class="screenshot" src={address} alt="The page in a browser" />
    </section>
  );
}
