/** The bytes that count towards `--max-bytes`. */
export class Downloads {
  readonly #limit: number;
  #committed: number;
  #sinceCommit = 0;

  constructor(limit: number, committed: number) {
    this.#limit = limit;
    this.#committed = committed;
  }

  get bytes(): number {
    return this.#committed + this.#sinceCommit;
  }

  get isSpent(): boolean {
    return this.bytes >= this.#limit;
  }

  add(bytes: number): void {
    this.#sinceCommit += bytes;
  }

  /** For the moment at which a commit's batch is made. */
  commit(): void {
    [this.#committed, this.#sinceCommit] = [this.bytes, 0];
  }

  /** Takes another total for what is committed. What has been added since the last commit still counts. */
  catchUp(committed: number): void {
    this.#committed = committed;
  }
}
