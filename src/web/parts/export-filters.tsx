// Which pages an export holds, and in what shape. The choice is kept in the address.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Query } from "../api.js";
import { here, navigate, parameter } from "../router.js";
import { Field, itemsOf, onEnter, Select, type Ties, VERBATIM } from "./fields.js";

interface Filter {
  label: string;
  hint?: string;
  placeholder?: string;
  /** The value "" leaves the filter out. */
  choices?: Record<string, string>;
  list?: "patterns" | "lines";
  /** It makes the field one for a number. */
  step?: number;
}

const FILTERS = {
  include: { label: "Only addresses that match", placeholder: "/docs/*", list: "patterns" },
  exclude: { label: "No addresses that match", placeholder: "*/tag/*", list: "patterns" },
  kind: {
    label: "Kind of page",
    choices: {
      ...{ "": "Any kind", article: "Articles", documentation: "Documentation", product: "Products" },
      ...{ listing: "Listings", thread: "Threads", other: "Others" },
    },
  },
  includeNoindex: {
    label: "Pages marked noindex",
    choices: { "": "As in search", true: "Take them in", false: "Leave them out" },
  },
  purpose: {
    label: "Leave out what publishers refuse for",
    choices: { "": "Nothing", search: "Search", "ai-input": "Input to an AI", "ai-train": "Training an AI" },
  },
  minRelevance: {
    label: "Least relevance",
    placeholder: "0.5",
    step: 0.05,
    hint: "From 0 to 1, in a crawl with a topic",
  },
  select: {
    label: "Fields of your own",
    placeholder: "price=.price",
    hint: "NAME=CSS. Shift+Enter starts a line for another",
    list: "lines",
  },
  each: { label: "A record for each", placeholder: ".card", hint: "A CSS selector. Your fields apply inside it" },
  type: {
    label: "Type of record",
    choices: {
      ...{ "": "Any type", item: "Items of lists", product: "Products", article: "Articles" },
      ...{ event: "Events", job: "Jobs", recipe: "Recipes" },
    },
  },
  chunk: { label: "Characters in a chunk", placeholder: "2000", step: 1 },
  host: { label: "Host of the sitemap", hint: "By default, that of the first address" },
  base: { label: "Folder of the sitemap's parts", hint: "A URL, if it needs several files" },
} satisfies Record<string, Filter>;

export type FilterName = keyof typeof FILTERS;

/** Every export of text takes these. */
export const PAGE_FILTERS: FilterName[] = ["include", "exclude", "kind", "includeNoindex", "purpose", "minRelevance"];

export const FILTER_LABELS = Object.fromEntries(Object.entries(FILTERS).map(([name, { label }]) => [name, label]));

export function chosen(names: FilterName[]): Query {
  const pairs = names.map((name) => {
    const [{ list }, text = ""]: [Filter, string?] = [FILTERS[name], parameter(name)];
    return [name, list ? itemsOf(text, list === "patterns") : text.trim()];
  });
  return Object.fromEntries(pairs);
}

function FilterField({ name }: { name: FilterName }): VNode {
  const { label, hint, placeholder, choices, list, step }: Filter = FILTERS[name];
  const value = parameter(name) ?? "";
  const onChange = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    navigate(here({ [name]: currentTarget.value }), true);
  const control = (ties: Ties): VNode => {
    if (choices) return <Select {...ties} of={choices} value={value} onChange={onChange} />;
    // It counts at Enter or once the field is left, and what is typed until then must outlast a new status.
    const props = {
      ...ties,
      ...VERBATIM,
      placeholder: placeholder && `e.g. ${placeholder}`,
      defaultValue: value,
      onChange,
    };
    return list ? (
      <textarea {...props} rows={1} onKeyDown={onEnter((field) => onChange({ currentTarget: field }))} />
    ) : (
      <input {...props} {...(step ? { type: "number", step, min: 0 } : { type: "text" })} />
    );
  };
  return (
    <Field label={label} hint={hint}>
      {control}
    </Field>
  );
}

export function ExportFilters(props: { common: FilterName[]; more: FilterName[] }): VNode {
  const fields = (names: FilterName[]): VNode => (
    <div class="fields">
      {names.map((name) => (
        <FilterField key={name} name={name} />
      ))}
    </div>
  );
  const [isOpen] = useState(props.more.some((name) => parameter(name)));
  return (
    <section class="card padded form" aria-label="Filters">
      {fields(props.common)}
      <details open={isOpen}>
        <summary>More choices</summary>
        {fields(props.more)}
      </details>
    </section>
  );
}
