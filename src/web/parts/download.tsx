import type { ComponentChildren, VNode } from "preact";
import type { ExportKind } from "../../server/api/requests.js";
import type { DownloadLink } from "../../server/api/schemas.js";
import { post, type Query, withQuery } from "../api.js";
import { useAction } from "../loading.js";
import { ActionButton } from "./action-button.js";
import { Notice } from "./feedback.js";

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
