import type { ComponentChildren, VNode } from "preact";
import type { Loaded } from "../loading.js";
import { useFormWords } from "../options.js";
import { useStatus } from "../status.js";
import { counted } from "../wording.js";
import { Icon, type IconName } from "./icons.js";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

export function Notice({ tone = "info", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Spinner({ children = "Loading…" }: { children?: ComponentChildren }): VNode {
  return (
    <p class="spinner" role="status">
      {children}
    </p>
  );
}

export function Empty(props: { icon: IconName; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

/** Shows data once it is there, and until then that it is coming, or why it is not. */
export function When<Data>(props: { loaded: Loaded<Data>; children(data: Data): ComponentChildren }): VNode {
  const { data, error, retry } = props.loaded;
  const inFormWords = useFormWords();
  if (data !== undefined) return <>{props.children(data)}</>;
  if (!error) return <Spinner />;
  return (
    <Notice tone="bad">
      <span>{inFormWords(error.message)}</span>
      <button type="button" onClick={retry}>
        Try again
      </button>
    </Notice>
  );
}

export function IndexLag({ behind }: { behind: number | undefined }): VNode | null {
  const { indexing } = useStatus();
  if (!behind) return null;
  return (
    <Notice>
      <span>The index is catching up with {counted(behind, "page")}, so more may turn up here.</span>
      {indexing && indexing.total > 0 && <progress aria-label="Indexing" value={indexing.done} max={indexing.total} />}
    </Notice>
  );
}
