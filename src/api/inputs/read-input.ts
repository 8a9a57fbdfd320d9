import { access, constants, readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { errorCode, errorMessage, InputError } from "../../model/errors.js";
import { quoteUrl } from "../../url/seed.js";

/** The bytes of a user's file, or of stdin for `-`. `what` names it in messages, as in "seed list". */
export function readInput(path: string, what: string): Promise<Uint8Array> {
  return reading(path, what, () => (path === "-" ? buffer(process.stdin) : readFile(path)));
}

/** For a file that is read later, piece by piece. */
export function checkReadable(path: string, what: string): Promise<void> {
  return reading(path, what, async () => {
    if ((await stat(path)).isDirectory()) await readFile(path);
    await access(path, constants.R_OK);
  });
}

async function reading<Result>(path: string, what: string, read: () => Promise<Result>): Promise<Result> {
  if (path === "") throw new InputError(`The path of the ${what} is empty. Name a file, or - for standard input.`);
  if (/^https?:\/\//i.test(path)) {
    throw new InputError(`The ${what} must be a file, and ${quoteUrl(path)} is a URL. Download it first.`);
  }
  try {
    return await read();
  } catch (error) {
    throw new InputError(`Cannot read the ${what} ${path}: ${explain(error, path)}`, { cause: error });
  }
}

function explain(error: unknown, path: string): string {
  switch (errorCode(error)) {
    case "ENOENT":
    case "ENOTDIR":
      return `there is no file ${resolve(path)}. Check the path.`;
    case "EISDIR":
      return "it is a folder. Name a file inside it.";
    case "EACCES":
    case "EPERM":
      return "permission denied. Make it readable for this user.";
    case "ERR_FS_FILE_TOO_LARGE":
      return "it is larger than 2 GiB. Split it into smaller files.";
    default:
      return errorMessage(error);
  }
}
