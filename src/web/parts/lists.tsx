import type { ComponentChild, ComponentChildren, VNode } from "preact";
import type { Branch, Slice } from "../../server/api/schemas.js";
import { type Query, withQuery } from "../api.js";
import type { List, Loaded } from "../loading.js";
import { here, parameter } from "../router.js";
import { count, shortUrl, size } from "../wording.js";
import { IndexLag, type Tone, When } from "./feedback.js";
import { Card } from "./layout.js";

export type Column<Row> = [title: string, cell: (row: Row) => ComponentChildren, classes?: string];

interface TableProps<Row> {
  rows: Row[];
  /** The first takes the room that the others leave. */
  columns: Column<Row>[];
  keyOf(row: Row): string | number;
  /** Leaves the titles to screen readers. */
  isBrief?: boolean;
}

export function Table<Row>({ rows, columns, keyOf, isBrief }: TableProps<Row>): VNode {
  return (
    <table>
      <thead class={isBrief ? "unseen" : undefined}>
        <tr>
          {columns.map(([title, , classes]) => (
            <th key={title} class={classes}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(([title, cell, classes], at) => (
              <td key={title} class={at === 0 ? "grow" : classes}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The list of the URLs that a folder's count is of. The path begins with the host; an empty one is the whole crawl. */
export function listAddress(path: string[], filter: Query = { state: "followed" }): string {
  return withQuery("/pages", { folder: path.join("/"), ...filter });
}

/** The hosts, or the folders in the one at `path`. Each count leads to its list. */
export function BranchTable(props: { path: string[]; branches: Branch[]; addressOf(branch: Branch): string }): VNode {
  const isFolder = props.path.length > 0;
  const figure = ({ name }: Branch, number: number, filter: Query, classes?: string): VNode =>
    number > 0 ? (
      <a class={classes} href={listAddress([...props.path, name], filter)}>
        {count(number)}
      </a>
    ) : (
      <span class="muted">0</span>
    );
  const link = (branch: Branch): VNode => (
    <a class="page-link" href={props.addressOf(branch)}>
      <bdi>{shortUrl(branch.name) + (isFolder ? "/" : "")}</bdi>
    </a>
  );
  const columns: Column<Branch>[] = [
    [isFolder ? "Folder" : "Host", link],
    ["Fetched", (branch) => figure(branch, branch.fetched, { state: "fetched" }), "number"],
    ["Queued", (branch) => figure(branch, branch.queued, { state: "queued" }), "number"],
    ["Errors", (branch) => figure(branch, branch.errors, { errors: true }, "alarming"), "number"],
    ["Size", ({ bytes }) => size(bytes), "number wide muted"],
  ];
  return <Table rows={props.branches} columns={columns} keyOf={({ name }) => name} />;
}

/** Those without a value are left out. */
export function Facts({ of }: { of: [name: ComponentChild, value: ComponentChild][] }): VNode {
  return (
    <dl class="facts">
      {of.map(
        ([name, value], at) =>
          value && (
            <div key={at}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

interface Bar {
  label: string;
  value: number;
  href?: string;
  tone?: Tone;
}

export function Bars({ bars }: { bars: Bar[] }): VNode {
  const most = Math.max(1, ...bars.map(({ value }) => value));
  return (
    <ul class="bars">
      {bars.map(({ label, value, href, tone = "info" }) => (
        <li key={label}>
          {href ? <a href={href}>{label}</a> : <span>{label}</span>}
          <span class="track">
            <span class={tone} style={{ width: `${(100 * value) / most}%` }} />
          </span>
          <span class="number">{count(value)}</span>
        </li>
      ))}
    </ul>
  );
}

function Steps({ back, on, backLabel = "Previous" }: { back?: string; on?: string; backLabel?: string }): VNode {
  return (
    <nav class="steps" aria-label="More of the list" hidden={!back && !on}>
      {back && (
        <a class="button" href={back}>
          ← {backLabel}
        </a>
      )}
      {on && (
        <a class="button next" href={on}>
          Next →
        </a>
      )}
    </nav>
  );
}

/** A list can be walked only forwards, so the way back is remembered. */
const cameFrom = new Map<string, string>();

function Pager({ slice: { next } }: { slice: Slice<unknown> }): VNode {
  const after = parameter("after");
  if (next) cameFrom.set(here({ after: next }), here({ after }));
  const previous = cameFrom.get(here({ after }));
  return (
    <Steps
      back={after && (previous ?? here({}))}
      backLabel={previous ? "Previous" : "First"}
      on={next && here({ after: next })}
    />
  );
}

/** For a list that goes by the `offset` in the address. */
export function OffsetPager({ offset, limit, hasMore }: { offset: number; limit: number; hasMore: boolean }): VNode {
  return (
    <Steps
      back={offset > 0 ? here({ offset: Math.max(0, offset - limit) || undefined }) : undefined}
      on={hasMore ? here({ offset: offset + limit }) : undefined}
    />
  );
}

/** One slice of a list of the API, with the way to the others. */
export function Listing<Item>(props: {
  list: Loaded<List<Item>>;
  empty: VNode;
  children(items: Item[]): VNode;
}): VNode {
  return (
    <When loaded={props.list}>
      {(slice) => (
        <>
          <IndexLag behind={slice.behind} />
          {slice.items.length > 0 ? <Card>{props.children(slice.items)}</Card> : props.empty}
          <Pager slice={slice} />
        </>
      )}
    </When>
  );
}
