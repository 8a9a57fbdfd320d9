/** What a program needs to find its libraries, fonts, language and time zone, on Unix and on Windows. */
const NEEDED =
  /^(PATH|LANG|LANGUAGE|LC_\w+|TZ|TZDIR|(DY)?LD_LIBRARY_PATH|FONTCONFIG_\w+|XDG_DATA_DIRS|CHROME_DEVEL_SANDBOX|SYSTEM(ROOT|DRIVE)|WINDIR|PATHEXT|TE?MP|USERPROFILE|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*))$/i;

/** The environment of a child process that handles strangers' bytes: none of the user's keys and passwords. */
export function bareEnvironment(...alsoNeeded: string[]): Record<string, string> {
  const kept = Object.entries(process.env).filter(([name]) => NEEDED.test(name) || alsoNeeded.includes(name));
  return Object.fromEntries(kept) as Record<string, string>;
}
