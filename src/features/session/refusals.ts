import { originOf, pathOf } from "../../url/key.js";
import { isLoginUrl } from "../../url/shapes.js";

/** The parameters by which a login page knows where to go afterwards. */
export const WAY_BACK = /^(next|return|redirect|continue|came_?from|destination)/i;

/** What a response says of the session that asked for it. */
export interface Answer {
  url: string;
  status: number;
  location?: string;
  isLoginPage?: boolean;
}

/** Whether a URL is the one of `--login`, with whatever it adds. */
export function isAt(url: string, login: string | undefined): boolean {
  if (!login || originOf(url) !== originOf(login)) return false;
  const [own, wanted] = [new URL(url), new URL(login)];
  const has = ([name, value]: [string, string]): boolean => WAY_BACK.test(name) || own.searchParams.get(name) === value;
  return own.pathname === wanted.pathname && [...wanted.searchParams].every(has);
}

/** A login page by any name is told by its parameter for the way back. */
function asksBack(location: string, from: string): boolean {
  const back = [...new URL(location).searchParams].find(([name]) => WAY_BACK.test(name));
  const target = back && URL.parse(back[1], from);
  return (
    target?.pathname === pathOf(from) && pathOf(location) !== pathOf(from) && !/cookie|consent/i.test(pathOf(location))
  );
}

/** How a response asks for a login, if it does. */
export function refusalIn({ url, status, location, isLoginPage }: Answer, login?: string): string | undefined {
  if (status === 401) return "answers 401";
  if (!(location || isLoginPage) || isLoginUrl(url)) return undefined;
  if (!location) return "answers with a login page";
  const toLogin = isLoginUrl(location) || asksBack(location, url) || isAt(location, login);
  return toLogin ? `redirects to the login page ${location.split("?")[0]}` : undefined;
}
