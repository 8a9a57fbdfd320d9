import { byCause, type Unpressed } from "./index.js";

/** Pages beyond these are still counted, but stay so if the browser has them later. */
const MAX_KEPT = 10_000;

/** The pages with a control that may reveal more, and that was left. */
export class UnpressedPages {
  readonly #causes = new Map<string, Unpressed["cause"]>();
  readonly #further: Unpressed[] = [];

  /** Without a cause, nothing was left this time. */
  note(url: string, cause: Unpressed["cause"] | undefined): void {
    this.#causes.delete(url);
    if (!cause) return;
    if (this.#causes.size < MAX_KEPT) this.#causes.set(url, cause);
    else this.#further.splice(0, Infinity, ...byCause([...this.#further, { cause, pages: 1, example: url }]));
  }

  get all(): Unpressed[] {
    return byCause([...[...this.#causes].map(([example, cause]) => ({ cause, pages: 1, example })), ...this.#further]);
  }
}
