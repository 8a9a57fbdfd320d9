import { originOf } from "../../url/key.js";
import { type Answer, refusalIn } from "./refusals.js";
import { type BrowserChoice, SignIn } from "./sign-in.js";
import { type Gates, SignInError } from "./visitor.js";

type Probed = ({ kind: "response" } & Pick<Answer, "status" | "location">) | { kind: "failure" | "unchecked" };

/** A session for requests that are made outside a run, and store nothing. They go to its origins one at a time. */
export class ProbeSession {
  readonly #gates: Gates;
  readonly #signIn: SignIn;
  readonly #onError: (message: string) => void;
  #last: Promise<unknown> = Promise.resolve();
  /** A new session is sought only if the last one has worked, and none after an error. */
  #state: "none" | "fresh" | "worked" | "failed" = "none";

  constructor(gates: Gates, choice: BrowserChoice, onError: (message: string) => void) {
    this.#gates = gates;
    this.#signIn = new SignIn(gates, choice);
    this.#onError = onError;
  }

  ask<Reply extends Probed>(url: string, probe: () => Promise<Reply>): Promise<Reply> {
    if (!this.#gates.login.sessionFor.has(originOf(url))) return probe();
    const reply = this.#last.then(() => this.#ask(url, probe));
    this.#last = reply;
    return reply;
  }

  async #ask<Reply extends Probed>(url: string, probe: () => Promise<Reply>): Promise<Reply> {
    if (this.#state === "none") await this.#renew();
    const reply = await probe();
    const probed: Probed = reply;
    if (probed.kind !== "response" || this.#state === "failed") return reply;
    if (!refusalIn({ url, ...probed }, this.#gates.login.url)) this.#state = "worked";
    else if (this.#state === "worked") return this.#renew().then(() => this.#ask(url, probe));
    return reply;
  }

  async #renew(): Promise<void> {
    try {
      await this.#signIn.perform();
      this.#state = "fresh";
    } catch (error) {
      if (!(error instanceof SignInError)) throw error;
      this.#state = "failed";
      if (!this.#gates.requester.stopped.aborted) this.#onError(`Could not sign in to probe links: ${error.message}`);
    }
  }
}
