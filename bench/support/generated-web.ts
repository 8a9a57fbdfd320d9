import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, createServer, type Server } from "node:net";
import { gzipSync } from "node:zlib";
import { anchors, html, randomFor, times, words } from "../../test/support/pages.js";

export interface WebShape {
  hosts: number;
  pagesPerHost: number;
  latencyMs: number;
  /** Of each page, to the next pages of its own site and to any page of another. */
  links?: { own: number; foreign: number };
  words?: number;
  /** One host in so many is dead or sends a byte a second, by turns. */
  faultyEvery?: number;
}

/** What the servers have seen. */
export interface Traffic {
  requests: number;
  pages: number;
  /** Between two requests to one host: from the earliest time that one can have come, until the next was read. */
  shortestGapMs: number;
}

const BEAT_MS = 2;

/** Sites on loopback addresses of their own, which needs Linux. Each is a tree of pages that also link to other sites. */
export class GeneratedWeb {
  /** When this goes up, a third of the pages change. */
  edition = 0;
  traffic: Traffic = { requests: 0, pages: 0, shortestGapMs: Infinity };
  readonly #shape: WebShape;
  readonly #http = createHttpServer((request, response) => this.#answer(request, response));
  readonly #hostAt = new Map<string, number>();
  readonly #listeners: Server[] = [];
  /**
   * The last three beats of a timer, oldest first. The server shares the cores, and may read a request long after it
   * came. But accepting and reading take at most two turns of the event loop, so it came after the oldest beat.
   */
  readonly #beats = times(3, () => performance.now());
  readonly #timer = setInterval(() => {
    this.#beats.shift();
    this.#beats.push(performance.now());
  }, BEAT_MS).unref();
  #port = 0;
  #lastAt = new Map<number, number>();

  static async start(shape: WebShape): Promise<GeneratedWeb> {
    const web = new GeneratedWeb(shape);
    for (let host = 0; host < shape.hosts; host++) {
      const listener = createServer((socket) => {
        // A dead host takes the connection, and never says a word.
        if (web.#faultOf(host) === "dead") socket.on("error", () => {}).resume();
        else web.#http.emit("connection", socket);
        socket.unref();
      });
      await once(listener.listen(web.#port, addressOf(host)).unref(), "listening");
      web.#port = (listener.address() as AddressInfo).port;
      web.#hostAt.set(addressOf(host), host);
      web.#listeners.push(listener);
    }
    return web;
  }

  private constructor(shape: WebShape) {
    this.#shape = shape;
  }

  get seeds(): string[] {
    return times(this.#shape.hosts, (host) => this.url(host, 0));
  }

  url(host: number, page: number): string {
    return `http://${addressOf(host)}:${this.#port}/p/${page}`;
  }

  /** What has been seen since the last call. */
  takeTraffic(): Traffic {
    const { traffic } = this;
    [this.traffic, this.#lastAt] = [{ requests: 0, pages: 0, shortestGapMs: Infinity }, new Map()];
    return traffic;
  }

  close(): void {
    clearInterval(this.#timer);
    for (const listener of this.#listeners) listener.close();
  }

  #faultOf(host: number): "dead" | "dripping" | undefined {
    const { faultyEvery } = this.#shape;
    if (!faultyEvery || host % faultyEvery !== faultyEvery - 1) return undefined;
    return Math.floor(host / faultyEvery) % 2 ? "dead" : "dripping";
  }

  #answer({ url, socket }: IncomingMessage, response: ServerResponse): void {
    const [host, now, { traffic }] = [this.#hostAt.get(socket.localAddress!)!, performance.now(), this];
    traffic.requests++;
    traffic.shortestGapMs = Math.min(traffic.shortestGapMs, now - (this.#lastAt.get(host) ?? -Infinity));
    this.#lastAt.set(host, this.#beats[0]!);
    const page = Number(/^\/p\/(\d+)$/.exec(url!)?.[1]);
    const send = (): void => {
      if (!(page < this.#shape.pagesPerHost)) return void response.writeHead(404).end();
      if (this.#faultOf(host) === "dripping") return drip(response);
      traffic.pages++;
      response.writeHead(200, { "content-type": "text/html", "content-encoding": "gzip" });
      response.end(gzipSync(this.#page(host, page), { level: 1 }));
    };
    if (this.#shape.latencyMs > 0) setTimeout(send, this.#shape.latencyMs);
    else send();
  }

  #page(host: number, page: number): string {
    const { hosts, pagesPerHost, links: { own, foreign } = { own: 3, foreign: 2 }, words: length = 600 } = this.#shape;
    const name = `${host}-${page}`;
    const random = randomFor(`links of ${name}`);
    const below = times(own, (step) => own * page + step + 1).filter((each) => each < pagesPerHost);
    // The first pages of a site get most of the links to it, as on the web.
    const others = times(foreign, () =>
      this.url(Math.floor(hosts * random()), Math.floor(pagesPerHost ** random()) - 1),
    );
    const news = (host + page) % 3 === 0 ? `<p>${words(`${name} edition ${this.edition}`, 20)}</p>` : "";
    const links = anchors(
      "/p/0",
      below.map((each) => `/p/${each}`),
      others,
    );
    return html(`Page ${name}`, `<main><h1>Page ${name}</h1><p>${words(name, length)}</p>${news}${links}</main>`);
  }
}

function drip(response: ServerResponse): void {
  response.writeHead(200, { "content-type": "text/html" });
  const timer = setInterval(() => response.write(" "), 1000).unref();
  response.on("close", () => clearInterval(timer));
}

function addressOf(host: number): string {
  return `127.1.${Math.floor(host / 250)}.${1 + (host % 250)}`;
}
