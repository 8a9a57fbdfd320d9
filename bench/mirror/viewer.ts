import { type Browser, chromium } from "playwright-core";

export interface View {
  /** PNG. */
  screenshot: Buffer;
  text: string;
  /** The URLs that the page asked for and did not get. */
  failed: string[];
}

/** A Chromium that can reach no other machine. */
export function launchOffline(executablePath: string): Promise<Browser> {
  // Repainting part of a tile can shift the shade of an edge, by when a file happened to arrive.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-partial-raster"];
  return chromium.launch({ executablePath, args });
}

/** Opens a page in a fresh profile. It may load only URLs that start with one of `allowed`. */
export async function view(browser: Browser, url: string, allowed: readonly string[]): Promise<View> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 2400 } });
  try {
    const failed: string[] = [];
    await page.route(
      ({ href }) => !allowed.some((start) => href.startsWith(start)),
      (route) => route.abort(),
    );
    page.on("requestfailed", (request) => failed.push(request.url()));
    page.on("response", (response) => response.status() >= 400 && failed.push(response.url()));
    // On a busy machine the network falls idle before the page is parsed, and its scripts' timers run later still.
    await page.goto(url, { waitUntil: "load" });
    await page.waitForLoadState("networkidle");
    await page.evaluate("new Promise((resolve) => setTimeout(() => requestIdleCallback(resolve), 50))");
    const screenshot = await page.screenshot({ animations: "disabled" });
    return { screenshot, text: await page.locator("body").innerText(), failed };
  } finally {
    await page.close();
  }
}
