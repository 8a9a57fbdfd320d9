import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, createServer, type Server } from "node:net";
import { gzipSync } from "node:zlib";
import { anchors, html, randomFor, times, words } from "../../test/support/pages.js";

export interface WebShape {
  hosts: number;
  pagesPerHost: number;
  latencyMs: number;
}

/** The pause that servers saw between two requests to one host. */
export interface Manners {
  requests: number;
  pages: number;
  shortestGapMs: number;
}

const OWN_LINKS = 3;
const FOREIGN_LINKS = 2;

/** Sites on loopback addresses of their own, which needs Linux. Each is a tree of pages that also link to other sites. */
export class GeneratedWeb {
  readonly #shape: WebShape;
  readonly #listeners: Server[] = [];
  readonly #http = createHttpServer((request, response) => this.#answer(request, response));
  #port = 0;
  #lastAt = new Map<string, number>();
  #manners: Manners = { requests: 0, pages: 0, shortestGapMs: Infinity };

  static async start(shape: WebShape): Promise<GeneratedWeb> {
    const web = new GeneratedWeb(shape);
    for (let host = 0; host < shape.hosts; host++) {
      const listener = createServer((socket) => web.#http.emit("connection", socket));
      await once(listener.listen(web.#port, addressOf(host)).unref(), "listening");
      web.#port = (listener.address() as AddressInfo).port;
      web.#listeners.push(listener);
    }
    return web;
  }

  private constructor(shape: WebShape) {
    this.#shape = shape;
  }

  get seeds(): string[] {
    return times(this.#shape.hosts, (host) => this.#url(host, 0));
  }

  /** What has been seen since the last call. */
  takeManners(): Manners {
    const manners = this.#manners;
    [this.#manners, this.#lastAt] = [{ requests: 0, pages: 0, shortestGapMs: Infinity }, new Map()];
    return manners;
  }

  #url(host: number, page: number): string {
    return `http://${addressOf(host)}:${this.#port}/p/${page}`;
  }

  #answer({ url, socket }: IncomingMessage, response: ServerResponse): void {
    const [host, now, manners] = [socket.localAddress!, performance.now(), this.#manners];
    manners.requests++;
    manners.shortestGapMs = Math.min(manners.shortestGapMs, now - (this.#lastAt.get(host) ?? -Infinity));
    this.#lastAt.set(host, now);
    const page = Number(/^\/p\/(\d+)$/.exec(url!)?.[1]);
    const exists = page < this.#shape.pagesPerHost;
    if (exists) manners.pages++;
    setTimeout(() => {
      if (!exists) return void response.writeHead(404).end();
      response.writeHead(200, { "content-type": "text/html", "content-encoding": "gzip" });
      response.end(gzipSync(this.#page(host, page), { level: 1 }));
    }, this.#shape.latencyMs);
  }

  #page(host: string, page: number): string {
    const { hosts, pagesPerHost } = this.#shape;
    const name = `${host} ${page}`;
    const random = randomFor(`links of ${name}`);
    const below = times(OWN_LINKS, (step) => OWN_LINKS * page + step + 1).filter((each) => each < pagesPerHost);
    const foreign = times(FOREIGN_LINKS, () =>
      this.#url(Math.floor(hosts * random()), Math.floor(pagesPerHost * random())),
    );
    const links = anchors(
      "/p/0",
      below.map((each) => `/p/${each}`),
      foreign,
    );
    return html(`Page ${name}`, `<main><h1>Page ${name}</h1><p>${words(name, 600)}</p>${links}</main>`);
  }
}

function addressOf(host: number): string {
  return `127.1.${Math.floor(host / 250)}.${1 + (host % 250)}`;
}
