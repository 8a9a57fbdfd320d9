import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";

/** The name under which a caller is rate-limited: its address, or for IPv6 its /64, which one subscriber has whole. */
export function clientOf({ env }: Context): string {
  const address = (env as Partial<HttpBindings> | undefined)?.incoming?.socket.remoteAddress ?? "";
  if (!address.includes(":") || address.includes(".")) return address.replace(/^::ffff:/, "");
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  return [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail].slice(0, 4).join(":");
}
