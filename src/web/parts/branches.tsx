import type { VNode } from "preact";
import type { Branch } from "../../server/api/schemas.js";
import { count, shortUrl, size } from "../wording.js";

interface Props {
  kind: "Host" | "Folder";
  branches: Branch[];
  addressOf(branch: Branch): string;
}

/** Hosts or folders, with their counts. */
export function BranchTable({ kind, branches, addressOf }: Props): VNode {
  return (
    <table>
      <thead>
        <tr>
          <th>{kind}</th>
          <th class="number">Fetched</th>
          <th class="number">Queued</th>
          <th class="number">Errors</th>
          <th class="number wide">Size</th>
        </tr>
      </thead>
      <tbody>
        {branches.map((branch) => (
          <tr key={branch.name}>
            <td class="grow">
              <a class="page-link" href={addressOf(branch)}>
                <bdi>{shortUrl(branch.name) + (kind === "Folder" ? "/" : "")}</bdi>
              </a>
            </td>
            <td class="number">{count(branch.fetched)}</td>
            <td class="number muted">{count(branch.queued)}</td>
            <td class={branch.errors > 0 ? "number alarming" : "number muted"}>{count(branch.errors)}</td>
            <td class="number wide muted">{size(branch.bytes)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
