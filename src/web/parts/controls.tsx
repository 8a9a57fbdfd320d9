import type { ComponentChildren, VNode } from "preact";
import type { ExportKind } from "../../server/api/requests.js";
import type { DownloadLink } from "../../server/api/schemas.js";
import { post, type Query, withQuery } from "../api.js";
import { useAction } from "../loading.js";
import { Notice } from "./feedback.js";
import { Icon, type IconName } from "./icons.js";

interface ActionButtonProps {
  icon: IconName;
  isOff: boolean;
  isPrimary?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

/** It is off while its work goes on. A `disabled` button would drop the keyboard's focus meanwhile. */
export function ActionButton({ icon, isOff, isPrimary, onPress, children }: ActionButtonProps): VNode {
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : undefined}
      aria-disabled={isOff}
      onClick={isOff ? undefined : onPress}
    >
      <Icon name={icon} />
      {children}
    </button>
  );
}

export function Download(props: { kind: ExportKind; query?: Query; children: ComponentChildren }): VNode {
  const { run, isBusy, error } = useAction();
  const download = async (): Promise<void> => {
    const { path } = await post<DownloadLink>(withQuery(`/api/exports/${props.kind}`, props.query));
    Object.assign(document.createElement("a"), { href: path, download: "" }).click();
  };
  return (
    <>
      <ActionButton icon="download" isOff={isBusy} onPress={() => run(download)}>
        {isBusy ? "Preparing…" : props.children}
      </ActionButton>
      {error && <Notice tone="bad">{error}</Notice>}
    </>
  );
}

/** A `ref` for the field that a view is there to ask for. The `autofocus` attribute works only once in a document. */
export function takeFocus(field: HTMLElement | null): void {
  field?.focus();
}
