/** One name that a form sends. Radio buttons and checkboxes of one name are one field. */
export interface Field {
  name: string;
  kind: "fixed" | "choice" | "box";
  /** What is sent while nothing is chosen: the setting that restricts least if there is one, else the default. */
  values: string[];
  /** A choice's other settings. `null` sends nothing, as a cleared checkbox does. */
  options?: (string | null)[];
  /** Whether `values` stands for "any". */
  neutral?: boolean;
}

export interface Form {
  kind: "form";
  /** Without a query. */
  action: string;
  charset: string;
  fields: Field[];
  /** The commonest words of the page that held it, if it has a box to fill. */
  words: string[];
}

/** A server-side image map. A size is missing if the markup does not give it in pixels. */
export interface ImageMap {
  kind: "map";
  action: string;
  width?: number;
  height?: number;
}

/** What a form or an image map has given. */
export interface FormReport {
  kind: "form" | "map";
  action: string;
  /** The first page on which it was seen. */
  page: string;
  /** `left`: it was never submitted. `budget`: a higher `--form-budget` would go on. */
  state: "open" | "done" | "budget" | "left";
  /** Why it was left alone. */
  reason?: string;
  /** Further pages of results count too. */
  queries: number;
  /** Distinct links or lines of text in its results, or an image map's destinations. */
  records: number;
  /** The names of the inputs that change the results, and of those that were tried and do not. */
  informative: string[];
  presentational: string[];
}

export interface KnownForm {
  report: FormReport;
  /** The fingerprint of the page that held it. */
  source?: number;
  /** With the archived responses, this is all that it takes to go on. It is dropped when there is nothing left to ask. */
  subject?: Form | ImageMap;
}

export type GuessTally = [hits: number, misses: number];

/** How the URLs guessed from scripts have fared on one host. */
export interface GuessLessons {
  all: GuessTally;
  /** For the latest pages and scripts whose guesses were tried. */
  bySource: Record<string, GuessTally>;
  /** Hashes of the relative strings of the latest pages that were guesses themselves. */
  repeated: number[];
}
