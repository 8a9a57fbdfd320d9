import { readFile } from "node:fs/promises";
import type { Browser } from "playwright-core";
import { BOUNDS } from "./bounds.js";

const EVERY_MS = 500;

/** V8's limit leaves out buffers and the DOM. Where /proc tells, a page's process that outgrows its bound is ended. */
export async function watchMemory(browser: Browser): Promise<void> {
  if (process.platform !== "linux") return;
  const session = await browser.newBrowserCDPSession();
  const check = async (): Promise<void> => {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    for (const { id, type } of processInfo) {
      if (type !== "renderer" || id <= 0) continue;
      const status = await readFile(`/proc/${id}/status`, "latin1").catch(() => "");
      const bytes = Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1]) * 1024;
      // A browser in a container of its own counts processes differently, and its ids mean nothing here.
      if (bytes > BOUNDS.processBytes && (await isRenderer(id))) process.kill(id, "SIGKILL");
    }
  };
  const timer = setInterval(() => check().catch(() => {}), EVERY_MS).unref();
  browser.once("disconnected", () => clearInterval(timer));
}

async function isRenderer(pid: number): Promise<boolean> {
  const command = await readFile(`/proc/${pid}/cmdline`, "latin1");
  return command.includes("--type=renderer") && command.includes(`dragline-browser-${process.pid}-`);
}
