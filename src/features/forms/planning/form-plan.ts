import { batchesOf } from "../../../model/batches.js";
import type { Field, Form, FormReport } from "../model.js";
import { Harvest, type Trial } from "./harvest.js";
import { hidesRecords, isSame, judgeInputs } from "./inputs.js";
import { BATCH, type Plan } from "./plan.js";
import { type Filling, filled } from "./submission.js";

const MAX_COMBINED = 3;
const MAX_BOXES = 3;
/** A box gets so many batches of words to show that it makes a difference. */
const BOX_PROBES = 2;
/** After so many in a row that bring nothing new: pages of one query, settings that have results, and words. */
const PATIENCE = { pages: 5, pagesOfAWord: 2, settings: 32, words: 48 };
const MAX_RECORDS_READ = 256;

const NOTHING: Filling = new Map();

/** Decides which queries a form is sent. */
export class FormPlan {
  readonly #form: Form;
  readonly #report: FormReport;
  readonly #harvest: Harvest;
  #recordsRead = 0;
  /** The form shows nothing until all its choices are made. */
  #needsAll = false;

  constructor(form: Form, report: FormReport, budget: number) {
    this.#form = form;
    this.#report = report;
    this.#harvest = new Harvest(form, report, budget);
  }

  *run(): Plan {
    const harvest = this.#harvest;
    const { fields } = this.#form;
    const choices = fields.filter(({ kind }) => kind === "choice");
    const allBoxes = fields.filter(({ kind }) => kind === "box").slice(0, MAX_BOXES);
    const [base] = yield* harvest.try([NOTHING]);
    const boxes = new Map<Field, Trial>();
    for (const box of allBoxes) {
      const best = yield* this.#probeBox(box, base!);
      if (best) boxes.set(box, best);
    }
    this.#report.informative = [...boxes.keys()].map(({ name }) => name);

    const needsWord = boxes.size > 0 && harvest.isEmpty(base!);
    let context = needsWord ? [...boxes.values()][0]!.filling : NOTHING;
    let inputs = yield* judgeInputs(harvest, choices, context);
    if (inputs.informative.length + inputs.widest.size + boxes.size === 0 && choices.length > 1) {
      context = new Map(choices.filter(({ neutral }) => neutral).map((field) => [field, field.options![0]!]));
      this.#needsAll = !isSame(harvest, base!, (yield* harvest.try([context]))[0]!);
      if (this.#needsAll) inputs = yield* judgeInputs(harvest, choices, context);
    }
    const { informative, widest } = inputs;
    this.#report.informative.push(...informative.map(({ name }) => name));
    this.#report.presentational = [...allBoxes, ...choices]
      .filter((field) => !boxes.has(field) && !informative.includes(field))
      .map(({ name }) => name);

    if (!needsWord) {
      const roots = yield* harvest.try([new Map([...(this.#needsAll ? context : []), ...widest])]);
      yield* harvest.page(roots, PATIENCE.pages);
      // Each alone first: a record that has no value for one input may have one for another.
      for (const field of informative) yield* this.#sweep(roots, field);
      yield* this.#combine(roots, informative.slice(0, MAX_COMBINED), true);
    }
    for (const box of boxes.keys()) {
      const trials = yield* this.#search(box, widest);
      yield* this.#combine(trials, informative.slice(0, MAX_COMBINED - 1), false);
    }
  }

  /** The query with the most records, if any word makes a difference. */
  *#probeBox(box: Field, base: Trial): Plan<Trial | undefined> {
    const harvest = this.#harvest;
    const used = new Set<string>();
    for (let turn = 0; turn < BOX_PROBES; turn++) {
      const words = harvest.vocabulary.choose(BATCH, used).map(({ word }) => word);
      for (const word of words) used.add(word);
      const trials = yield* harvest.try(words.map((word) => filled(NOTHING, box, word)));
      const [best] = trials
        .filter((trial) => !harvest.isEmpty(trial) && !isSame(harvest, base, trial))
        .sort((a, b) => harvest.recordsOf(b).size - harvest.recordsOf(a).size);
      if (best) return best;
    }
    return undefined;
  }

  *#search(box: Field, context: Filling): Plan<Trial[]> {
    const harvest = this.#harvest;
    const used = new Set<string>();
    const all: Trial[] = [];
    for (let stale = 0; stale < PATIENCE.words; ) {
      yield* this.#readRecords();
      const choices = harvest.vocabulary.choose(BATCH, used);
      if (choices.length === 0) break;
      const trials = yield* harvest.try(choices.map(({ word }) => filled(context, box, word)));
      yield* harvest.page(trials, PATIENCE.pagesOfAWord);
      for (const [index, choice] of choices.entries()) {
        const { gain } = trials[index]!;
        used.add(choice.word);
        harvest.vocabulary.learn(choice, gain);
        stale = gain > 0 ? 0 : stale + 1;
      }
      all.push(...trials);
    }
    return all;
  }

  /** A list of bare titles has few words to offer, so some of the records themselves are read. */
  *#readRecords(): Plan {
    const urls = this.#recordsRead < MAX_RECORDS_READ ? this.#harvest.unread.splice(-2 * BATCH) : [];
    if (urls.length === 0) return;
    this.#recordsRead += urls.length;
    for (const answer of yield { kind: "records", urls }) if (answer) this.#harvest.vocabulary.add(answer.words);
  }

  /** Splits the results that are cut off by one input after another. */
  *#combine(start: readonly Trial[], fields: readonly Field[], isRoot: boolean): Plan {
    const harvest = this.#harvest;
    let trials = start;
    for (const [level, field] of fields.entries()) {
      const parents = trials.filter((trial) => {
        if (this.#needsAll || (isRoot && (level === 0 || hidesRecords(field)))) return true;
        return hidesRecords(field) ? !harvest.isEmpty(trial) : harvest.isTruncated(trial);
      });
      const children = yield* this.#sweep(parents, field);
      // A parent stands for its own setting, and a lone checkbox leaves the rest of its records unsplit.
      const keepsParents = !field.neutral || this.#needsAll || field.options!.length === 1;
      trials = [...new Set(keepsParents ? [...trials, ...children] : children)];
    }
  }

  /** Tries each of an input's settings under each parent. All parents get their first before any gets its second. */
  *#sweep(parents: readonly Trial[], field: Field): Plan<Trial[]> {
    const harvest = this.#harvest;
    function* fillings(): Generator<Filling> {
      for (const value of field.options!) for (const { filling } of parents) yield filled(filling, field, value);
    }
    const all: Trial[] = [];
    let stale = 0;
    for (const batch of batchesOf(fillings(), BATCH)) {
      const trials = yield* harvest.try(batch);
      yield* harvest.page(trials, PATIENCE.pages);
      all.push(...trials);
      for (const trial of trials) {
        // A query that is cut off may hide new records behind known ones, and most pairs of settings match nothing.
        if (trial.gain > 0) stale = 0;
        else if (!harvest.isEmpty(trial)) stale += harvest.isTruncated(trial) ? 0.5 : 1;
      }
      if (stale >= PATIENCE.settings) break;
    }
    return all;
  }
}
