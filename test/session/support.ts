import type { IncomingMessage, ServerResponse } from "node:http";
import { html, story, times } from "../support/pages.js";
import { moved, type Reply, serve, type Web } from "../support/web.js";

export const PASSWORD = "open&sesame 7";
export const USER = `ann:${PASSWORD}`;
export const SECRETS = /open(&|%26)sesame|session-\d+/;

export const fields = (action = "/login") =>
  `<form method="post" action="${action}"><input type="hidden" name="csrf" value="c5">
   <input name="who"><input type="password" name="word"><button>Sign in</button></form>`;

export async function bodyOf(request: IncomingMessage): Promise<string> {
  return Buffer.concat(await request.toArray()).toString();
}

export interface Club {
  /** The page at /login. */
  form: string;
  pages: number;
  /** The requests that a session lasts. */
  lifetime: number;
  refusal(path: string): Reply;
  /** What everybody gets. */
  open: Record<string, Reply>;
  /** What a member gets beside the pages. The home page links to each. */
  more: Record<string, Reply>;
  /** The passwords that were sent. */
  tries: string[];
}

/** A site whose pages need a session, which /login gives for the right name, password, token and cookie. */
export async function club(given: Partial<Club> = {}): Promise<Club & Web & { login: string }> {
  const site: Club = {
    ...{ form: html("Sign in", fields()), pages: 5, lifetime: Infinity, refusal: () => moved("/login") },
    ...{ open: {}, more: {}, tries: [], ...given },
  };
  const sessions: number[] = [];
  const signIn = async (request: IncomingMessage, response: ServerResponse) => {
    const sent = new URLSearchParams(await bodyOf(request));
    site.tries.push(sent.get("word")!);
    if (
      `${sent.get("who")}:${sent.get("word")}` === USER &&
      request.headers.cookie?.includes(`csrf=${sent.get("csrf")}`)
    ) {
      const cookie = `sid=session-${sessions.push(site.lifetime) - 1}; HttpOnly`;
      return response.writeHead(303, { location: "/welcome", "set-cookie": cookie }).end();
    }
    const alert = `<p class="error">${sent.get("word")} is not ann's password.</p>`;
    return response.writeHead(200, { "content-type": "text/html" }).end(site.form + alert);
  };
  const web = await serve((path, { method, headers }) => {
    const session = Number(/sid=session-(\d+)/.exec(headers.cookie ?? "")?.[1]);
    if (path in site.open) return site.open[path];
    if (path.startsWith("/login") && method === "POST") return signIn;
    if (path.startsWith("/login"))
      return sessions[session]! > 0 ? moved("/welcome") : { body: site.form, headers: { "set-cookie": "csrf=c5" } };
    if (path === "/welcome") return story("welcome");
    if (!/^\/(p\/\d+)?$/.test(path) && !(path in site.more)) return undefined;
    if (!(sessions[session]!-- > 0)) return site.refusal(path);
    if (path !== "/") return site.more[path] ?? story(path);
    return story("home", [...Object.keys(site.more), ...times(site.pages, (index) => `/p/${index}`)]);
  });
  return Object.assign(site, web, { login: web.url("/login") });
}
