import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { PageDetails, Shown } from "../../../server/api/schemas.js";
import { get, withQuery } from "../../api.js";
import { Empty } from "../../parts/feedback.js";
import { Icon } from "../../parts/icons.js";
import { here, navigate, parameter } from "../../router.js";
import { useArchive } from "../../status.js";
import { moment } from "../../wording.js";

/** What a browser shows in a sandbox. The rest it can only save. */
const FRAMED = /^(text|image)\/|[/+](xml|json|javascript)$/;

/**
 * The frame of an archived copy. The sandbox hides where its links lead, so it gives its `id` with each, and the server
 * is asked. It lasts while the address follows it, so that the browser's Back button goes back within it.
 */
export interface Frame {
  id: string;
  first: string;
  /** What it shows now. */
  url: string;
  at: string | undefined;
  hasMoved: boolean;
}

export function useFrame(url: string): Frame {
  const at = parameter("at");
  const frame = useRef<Frame>(undefined);
  if (parameter("tab") !== "copy" || frame.current?.url !== url || frame.current.at !== at)
    frame.current = { id: crypto.getRandomValues(new Uint32Array(2)).join("-"), first: url, url, at, hasMoved: false };
  return frame.current;
}

async function follow(frame: Frame, element: HTMLIFrameElement): Promise<void> {
  const { url } = await get<Shown>(withQuery("/api/page/shown", { frame: frame.id })).catch((): Shown => ({}));
  if (!url || url === frame.url || !element.isConnected) return;
  Object.assign(frame, { url, hasMoved: true });
  navigate(here({ url }), true);
}

/** The one that the archive shows for a time: the visit of then, or else the first. */
function visitOf(
  { history, removed }: PageDetails,
  time = removed?.copyAt,
): PageDetails["history"][number] | undefined {
  const stored = history.filter((visit) => visit.stored && visit.version);
  return time ? (stored.findLast(({ at }) => at <= time) ?? stored[0]) : removed ? undefined : stored.at(-1);
}

/** `page` is missing while that of a followed link is loaded, and if the crawl does not know it. */
export function ArchivedCopy({ page, frame }: { page: PageDetails | undefined; frame: Frame }): VNode {
  const archived = useArchive();
  const time = Date.parse(frame.at ?? "") || undefined;
  const visit = page && visitOf(page, frame.at);
  const address = archived(frame.url, time);
  const isFile = page?.mediaType !== undefined && !page.location && !FRAMED.test(page.mediaType);
  if (!frame.hasMoved && !visit) return <Empty icon="copies" title="No copy of this URL is stored" />;
  if (!frame.hasMoved && isFile) {
    return (
      <Empty icon="download" title="This file cannot be shown here">
        <a class="button primary" href={address} download="">
          Save the copy of {moment(visit!.at)}
        </a>
      </Empty>
    );
  }
  return (
    <section class="card">
      <header>
        <span class="muted">{visit ? `As it was on ${moment(visit.at)}. ` : ""}Scripts and forms are off.</span>
        {visit && (
          <a href={address} target="_blank" rel="noopener noreferrer">
            {isFile ? "Save the file" : "Open in a tab"} <Icon name={isFile ? "download" : "outside"} />
          </a>
        )}
      </header>
      <iframe
        key={frame.id}
        class="copy"
        title="The archived copy"
        sandbox=""
        src={`${archived(frame.first, time)}&frame=${frame.id}`}
        onLoad={({ currentTarget }) => follow(frame, currentTarget)}
      />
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
