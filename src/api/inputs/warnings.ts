import { InputError } from "../../model/errors.js";

/** Gathers what is wrong with single lines of a file whose other lines are used. */
export class Warnings {
  readonly messages: string[] = [];
  readonly #file: string;

  constructor(file: string) {
    this.#file = file;
  }

  /** `place` is a line number, or words such as "item 3". */
  add(place: number | string, problem: string): void {
    this.messages.push(`${this.#file}, ${typeof place === "number" ? `line ${place}` : place}: ${problem}`);
  }

  /** The error for a file that gave no `things` at all. The first warnings are its likely cause. */
  nothingUsable(things: string, fix: string): InputError {
    const causes = this.messages.slice(0, 3).map((message) => `\n  ${message}`);
    return new InputError(`${this.#file} holds no usable ${things}. ${fix}${causes.join("")}`);
  }
}
