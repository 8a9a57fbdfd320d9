import { scanHtml } from "../../content/html/scan.js";
import { botWall } from "../../content/http/bot-wall.js";
import type { FetchResponse } from "../../model/fetcher.js";

/** The bot wall that a response is, by its head and the start of its body. */
export function wallIn({ status, headers }: FetchResponse, bytes: Buffer, agent: string): string | undefined {
  if (!/^\s*(\xef\xbb\xbf)?\s*</.test(bytes.toString("latin1", 0, 4096))) return botWall({ status, headers });
  const { title, hrefs } = scanHtml(bytes, { agent });
  return botWall({ status, headers, html: { bytes, title, links: hrefs.length } });
}
