import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { fingerprintOf } from "../../model/hash.js";
import { LinkFlag } from "../../model/links.js";
import { domainOf } from "../../url/domain.js";
import { originOf, urlKey } from "../../url/key.js";
import { answerAt, endOf } from "./answers.js";
import { freshReport, register } from "./form-register.js";
import type { Form, FormReport, ImageMap, KnownForm } from "./model.js";
import { FormPlan } from "./planning/form-plan.js";
import { mapPlan } from "./planning/map-plan.js";
import { type Answer, BudgetSpent, type Plan, type Step } from "./planning/plan.js";
import type { FoundForm } from "./reading/forms.js";

/** A plan under way, and the step that it waits for. */
interface Running {
  plan: Plan;
  report: FormReport;
  step: Step;
  /** The page that holds the form. */
  source: CrawlUrl;
}

/** Each holds its records' hashes and its words. Further forms wait for their turn. */
const MAX_RUNNING = 128;
const MAX_REPORTS = 1000;

function planOf(subject: Form | ImageMap, report: FormReport, budget: number): Plan {
  return subject.kind === "map" ? mapPlan(subject, report, budget) : new FormPlan(subject, report, budget).run();
}

/**
 * Runs the plans of the forms that a crawl comes upon. Their queries take the way of any URL, and the responses are read
 * from the archive.
 */
export class Forms {
  readonly #run: RunContext;
  readonly #budget: number;
  readonly #running = new Map<string, Running>();
  readonly #reports = new Map<string, FormReport>();
  /** Origins with a form that may be able to go on, and those with one for which there was no room. */
  readonly #due = new Set<string>();
  readonly #waiting = new Set<string>();
  /** The origins whose forms wait for a key. */
  readonly #awaited = new Map<string, Set<string>>();

  constructor(run: RunContext, budget: number) {
    this.#budget = budget;
    this.#run = run;
  }

  get reports(): FormReport[] {
    return [...this.#reports.values()];
  }

  /** Finds the hosts whose forms were begun in earlier runs. */
  async restore(): Promise<void> {
    for await (const pages of this.#run.store.pages({ flags: LinkFlag.Form }))
      for (const { record } of pages) this.#due.add(record.origin);
  }

  async notice(page: CrawlUrl, found: FoundForm): Promise<void> {
    const { hosts } = this.#run.frontier;
    const target = originOf(found.subject.action);
    const isForeign = target !== page.origin && domainOf(target) !== domainOf(page.origin);
    const objection = found.objection ?? (isForeign ? "it is sent to another site" : undefined);
    const origin = objection ? page.origin : target;
    const form = register(await this.#formsAt(origin), { ...found, objection }, page.url);
    if (!form) return;
    form.source = page.fingerprint;
    hosts.touch(hosts.queueOf(origin)!.host);
    this.#due.add(origin);
    // Its first query is committed with it, which is how `restore` finds it.
    if (form.subject) await this.#send(planOf(form.subject, { ...form.report }, 1).next().value!.urls, page);
  }

  /** A URL has had its turn. */
  onOutcome({ key }: CrawlUrl): void {
    for (const origin of this.#awaited.get(key) ?? []) this.#due.add(origin);
    this.#awaited.delete(key);
  }

  /** Takes each plan as far as the responses allow. The store must be up to date. */
  async advance(): Promise<void> {
    const { hosts } = this.#run.frontier;
    for (const origin of this.#due) {
      this.#due.delete(origin);
      for (const [identity, form] of Object.entries(await this.#formsAt(origin))) {
        const name = `${fingerprintOf(form.report.action)} ${identity}`;
        if (form.subject && originOf(form.subject.action) === origin) {
          await this.#advance(name, form, origin);
          hosts.touch(hosts.queueOf(origin)!.host);
        }
        if (this.#reports.size < MAX_REPORTS || this.#reports.has(name)) this.#reports.set(name, form.report);
      }
      const [next] = this.#waiting;
      if (next && this.#running.size < MAX_RUNNING && this.#waiting.delete(next)) this.#due.add(next);
    }
  }

  async #advance(name: string, form: KnownForm, origin: string): Promise<void> {
    const { state, queries } = form.report;
    if (state === "budget" && queries >= this.#budget) return;
    if (!this.#running.has(name) && this.#running.size >= MAX_RUNNING) return void this.#waiting.add(origin);
    const running = this.#running.get(name) ?? (await this.#start(form));
    if (!running) return;
    const { plan, report } = running;
    this.#running.set(name, running);
    form.report = report;
    try {
      while (report.state === "open") {
        const answers = await this.#answersTo(running, origin);
        if (!answers) break;
        const { done, value } = plan.next(answers);
        if (done) [report.state, form.subject] = ["done", undefined];
        else running.step = value;
      }
    } catch (error) {
      if (!(error instanceof BudgetSpent)) throw error;
      report.state = "budget";
    }
    if (report.state !== "open") this.#running.delete(name);
  }

  async #start(form: KnownForm): Promise<Running | undefined> {
    const { store, seen } = this.#run;
    const [record] = await store.findByFingerprint([form.source!]);
    if (!record) return undefined;
    const report = freshReport(form.subject!, form.report.page);
    const plan = planOf(form.subject!, report, this.#budget);
    return { plan, report, step: plan.next().value!, source: seen.adopt(record) };
  }

  /** Undefined while any is still to come, or if the form may not be submitted under this run's rules. */
  async #answersTo({ step, source, report }: Running, origin: string): Promise<(Answer | undefined)[] | undefined> {
    const sent = step.kind === "queries" ? await this.#send(step.urls, source) : [];
    if (report.queries === 0 && sent.every(({ state }) => state === "skipped")) {
      [report.state, report.reason] = ["left", sent[0]!.rule];
      return undefined;
    }
    const ends: (CrawlUrl | undefined)[] = [];
    for (const url of step.urls) ends.push(await endOf(this.#run, url));
    const pending = ends.findLast((end) => end?.state === "queued");
    if (pending) {
      this.#awaited.set(pending.key, (this.#awaited.get(pending.key) ?? new Set<string>()).add(origin));
      return undefined;
    }
    const answers: (Answer | undefined)[] = [];
    for (const [index, end] of ends.entries()) answers.push(end && (await answerAt(this.#run, step.urls[index]!, end)));
    return answers;
  }

  async #send(urls: readonly string[], source: CrawlUrl): Promise<CrawlUrl[]> {
    const { seen, discovery } = this.#run;
    const links = urls.map((url) => ({ url, key: urlKey(url), flags: LinkFlag.Guess | LinkFlag.Form }));
    await seen.load([links]);
    // New queries count as links of the form's page, or an order would put them behind every linked page.
    const fresh = links.filter(({ key }) => !seen.get(key));
    if (fresh.length > 0) discovery.follow(source, fresh, undefined);
    return links.map((link) => discovery.meet(link, source.depth + 1, source));
  }

  async #formsAt(origin: string): Promise<Record<string, KnownForm>> {
    const { hosts } = this.#run.frontier;
    if (!hosts.queueOf(origin)) await hosts.load([origin]);
    const lessons: { forms?: Record<string, KnownForm> } = hosts.queueOf(origin)!.host.lessons;
    lessons.forms ??= {};
    return lessons.forms;
  }
}
