// Holds each schema to the library's type, at compile time. The web page imports the schemas' types, and must not
// reach the library's code through them, so this is a file of its own.
import type { LinkedPage, PageDetails } from "../../api/explore/explorer.js";
import type { Outcome } from "../../api/run/outcome.js";
import type * as Library from "../../index.js";
import type { Difference } from "../../model/changes.js";
import type * as Schema from "./schemas.js";

/** The fields that only one of the two has, and those whose schema refuses a value of the type's. */
type Mismatches<Described, Type> =
  | Exclude<keyof Described, keyof Type>
  | {
      [Name in keyof Type]-?: Name extends keyof Described ? Refused<Name, Described[Name], Type[Name]> : Name;
    }[keyof Type];
type Refused<Name, Described, Value> = [Value] extends [Described] ? never : Name;
type None<Fields extends never> = Fields;

type CheckTotals = Pick<Library.CheckSummary, "pages" | "links" | "urls" | "errors" | "warnings" | "unchecked">;

export type Conformance = [
  None<Mismatches<Schema.Page, Omit<Library.Page, "rank">>>,
  None<Mismatches<Schema.LinkedPage, Omit<LinkedPage, "rank">>>,
  None<Mismatches<Omit<Schema.PageDetails, "history" | "objection">, Omit<PageDetails, "history">>>,
  None<Mismatches<Schema.PageDetails["history"][number], Library.PastVisit>>,
  None<Mismatches<Schema.Content, Pick<Library.Document, "markdown" | "metadata" | "error">>>,
  None<Mismatches<Schema.Difference, Difference>>,
  None<Mismatches<Schema.Change, Library.Change>>,
  None<Mismatches<Schema.LastRecrawl, Library.LastRecrawl>>,
  None<Mismatches<Schema.Hit, Library.Hit>>,
  None<Mismatches<Schema.Outcome, Outcome>>,
  None<Mismatches<Schema.CrawlStatus, Library.Status>>,
  None<Mismatches<NonNullable<Schema.Status["indexing"]>, Library.IndexProgress>>,
  None<Mismatches<Schema.Problem, Omit<Library.Problem, "rule">>>,
  None<Mismatches<Schema.Findings["summary"], CheckTotals>>,
];
