import type { Browser } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { launchOffline } from "../../bench/mirror/viewer.js";
import { chromium } from "../support/programs.js";

export const executable = chromium();

/** One browser for a suite. Each call of the result opens a tab in a fresh profile. */
export function browsing() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchOffline(executable!);
  });
  afterAll(() => browser?.close());
  return async () => {
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    const page = await context.newPage();
    /** The page's own errors, and any dialog that a crawled script opens. */
    const mishaps: string[] = [];
    page.on("pageerror", ({ message }) => mishaps.push(message));
    page.on("dialog", (dialog) => mishaps.push(dialog.message()) && dialog.dismiss());
    const button = (name: string) => page.getByRole("button", { name, exact: true });
    const link = (name: string) => page.getByRole("link", { name, exact: true });
    const field = (label: string) => page.getByLabel(label, { exact: true });
    const enter = async (label: string, text: string): Promise<void> => {
      await field(label).fill(text);
      await page.keyboard.press("Enter");
    };
    const shown = (text: string) => page.getByText(text, { exact: true }).first().waitFor();
    return { page, mishaps, button, link, field, enter, shown };
  };
}
