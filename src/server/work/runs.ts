import type { Outcome } from "../../api/run/outcome.js";
import type { Progress } from "../../index.js";
import type { OwnRun } from "../api/schemas.js";
import { errorInApiWords, inApiWords, outcomeInApiWords } from "../wording.js";
import type { NoteOf, Thread } from "./thread.js";
import type { RunRequest } from "./worker.js";

interface RunHooks {
  onProgress(progress: Progress | undefined): void;
  onEnd(): void;
}

/** After this long without an error, a run counts as started although it has not reported yet. */
const START_PATIENCE_MS = 5000;
const MAX_WARNINGS = 20;

/** The runs that this server makes itself, one at a time. */
export class Runs {
  /** The last one that got under way. */
  latest: OwnRun | undefined;
  /** One that has been asked for, and may yet be refused. */
  starting: OwnRun | undefined;
  endedAt = 0;
  readonly #thread: Thread;
  readonly #hooks: RunHooks;
  #going: { run: OwnRun; aborter: AbortController; ended: Promise<void> } | undefined;

  constructor(thread: Thread, hooks: RunHooks) {
    this.#thread = thread;
    this.#hooks = hooks;
  }

  get isGoing(): boolean {
    return this.#going !== undefined;
  }

  /** Resolves once the run is under way, and rejects if it fails before that. */
  start(request: RunRequest): Promise<void> {
    const run: OwnRun = {
      kind: request.kind === "recrawl" ? "recrawl" : "crawl",
      state: "running",
      inFlight: 0,
      warnings: [],
    };
    const aborter = new AbortController();
    return new Promise((resolve, reject) => {
      const started = (): void => {
        this.latest = run;
        this.starting = undefined;
        resolve();
      };
      const timer = setTimeout(started, START_PATIENCE_MS);
      const onNote = (note: NoteOf<"run">): unknown => {
        if ("warning" in note) return run.warnings.length < MAX_WARNINGS && run.warnings.push(inApiWords(note.warning));
        run.inFlight = note.progress.inFlight;
        this.#hooks.onProgress(note.progress);
        started();
      };
      const end = (outcome?: Outcome, error?: unknown): void => {
        clearTimeout(timer);
        Object.assign(
          run,
          { state: "ended", inFlight: 0 },
          outcome ? { outcome: outcomeInApiWords(outcome) } : { error: errorInApiWords(error) },
        );
        this.#going = undefined;
        this.#hooks.onProgress(undefined);
        if (outcome) started();
        this.starting = undefined;
        if (this.latest === run) {
          this.endedAt = Date.now();
          this.#hooks.onEnd();
        }
        if (!outcome) reject(error);
      };
      const call = this.#thread.call("run", request, { signal: aborter.signal, onNote });
      this.starting = run;
      this.#going = { run, aborter, ended: call.then(end, (error) => end(undefined, error)) };
    });
  }

  /** Resolves when everything is saved. */
  async stop(): Promise<void> {
    if (!this.#going) return;
    this.#going.run.state = "stopping";
    this.#going.aborter.abort();
    await this.#going.ended;
  }
}
