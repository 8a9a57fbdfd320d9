import type { Reason } from "./records.js";

/** Kept beside the errors, since a field of theirs would be part of the public API. */
const forServers = new WeakMap<DraglineError, string>();

/** An error whose message names its cause and the fix, and is fit to show to a user as it is. */
export class DraglineError extends Error {
  override name = "DraglineError";

  /** `withoutCommand` is for a message that advises a command: the same for a reader who has no command line. */
  constructor(message?: string, { withoutCommand, ...options }: ErrorOptions & { withoutCommand?: string } = {}) {
    super(message, options);
    if (withoutCommand) forServers.set(this, withoutCommand);
  }
}

/** The caller gave a bad option, URL, file or folder. Nothing was changed. */
export class InputError extends DraglineError {
  override name = "InputError";
}

/** The crawl has never come upon a URL, nor upon one like it. To a program it is an `InputError`, by name too. */
export class UnknownUrlError extends InputError {
  /** The message without its advice. */
  readonly statement: string;

  constructor(quotedUrl: string) {
    const statement = `This crawl does not know ${quotedUrl}.`;
    const cause = `${statement} No page that was fetched links to it`;
    super(`${cause}; \`dragline pages\` lists the known URLs.`, { withoutCommand: `${cause}.` });
    this.statement = statement;
  }
}

/** `scrape` or `map` got no page from a URL. */
export class ScrapeError extends DraglineError {
  override name = "ScrapeError";
  /** Where its redirects had led. */
  readonly url: string;
  readonly reason: Reason;

  constructor(message: string, { url, reason, ...options }: { url: string; reason: Reason; withoutCommand?: string }) {
    super(message, options);
    this.url = url;
    this.reason = reason;
  }
}

/** The crawl cannot be read or written: the disk is full, the folder is in use, a file is damaged. */
export class StorageError extends DraglineError {
  override name = "StorageError";
}

/** A server that a cluster crawl is kept on cannot be reached. The same call may succeed later. */
export class OutageError extends StorageError {
  override name = "OutageError";
}

/** A crawl's database or archive is damaged, or the two disagree. To a program it is a `StorageError`, by name too. */
export class DamageError extends StorageError {}

export const RESTORE_ADVICE = "If you have the whole file elsewhere, put it back first.";

export function repairAdvice(folder?: string): string {
  const where = folder === undefined ? "" : ` on ${folder}`;
  return `Run \`dragline repair\`${where}: it keeps all that can be read, and queues the rest again.`;
}

/** The `code` that Node and SQLite put on their errors, or "". */
export function errorCode(error: unknown): string {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === "string" ? code : "";
}

/** For the `catch` of a file operation: a file that is not there gives undefined. */
export function unlessMissing(error: unknown): undefined {
  if (errorCode(error) !== "ENOENT") throw error;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For the user of a server, who can run no command. */
export function messageWithoutCommand(error: unknown): string {
  return (error instanceof DraglineError && forServers.get(error)) || errorMessage(error);
}
