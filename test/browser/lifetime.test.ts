import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { newProfile, removeProfile } from "../../src/net/browser/profile.js";
import { serve } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";
import { browserProcesses, executable, script, sharedRig, tempRig } from "./support.js";

const PATIENTLY = { timeout: 20_000, interval: 100 };
const profilesOf = (pid: number) => readdirSync(tmpdir()).filter((name) => name.startsWith(`dragline-browser-${pid}-`));
const mainProcesses = () => browserProcesses().filter(({ command }) => !/--type=|crashpad/.test(command));

describe.skipIf(!executable || process.platform !== "linux")("the browser's life", () => {
  test("pages whose browser dies are tried again", async () => {
    const rig = tempRig({ capacity: 2 });
    const web = await serve({ "/": script("document.body.append(await (await fetch('/data')).text())") });
    let loads = 0;
    const load = async () => {
      if (++loads > 2) return { status: 200, headers: new Map(), body: Buffer.from("second try") };
      if (loads === 2) for (const { pid } of mainProcesses()) process.kill(pid, "SIGKILL");
      return new Promise<undefined>(() => {});
    };
    const results = await Promise.all([1, 2].map(() => rig.render(web.url(), { load })));
    for (const { text } of results) expect(text).toContain("second try");
  });

  test("it is replaced after so many pages, and closing leaves nothing", async () => {
    const listeners = () => ["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => process.listenerCount(signal));
    const before = listeners();
    const rig = tempRig({ capacity: 1, pagesPerBrowser: 2 });
    const web = await serve({ "/": "<p>page", "/waits": script("fetch('/never')"), "/never": () => {} });
    await rig.render(web.url());
    const [first] = profilesOf(process.pid);
    await Promise.all([rig.render(web.url()), rig.render(web.url())]);
    await vi.waitFor(() => expect(profilesOf(process.pid)).not.toContain(first), PATIENTLY);
    expect(listeners()).toEqual(before);

    const unfinished = [rig.attempt(web.url("/waits")), rig.attempt(web.url("/waits"))];
    await vi.waitFor(() => expect(web.count("/never")).toBe(1), PATIENTLY);
    await rig.renderer.close();
    expect(await Promise.all(unfinished)).toMatchObject([{ reason: "cancelled" }, { reason: "cancelled" }]);
    expect(profilesOf(process.pid)).toEqual([]);
    await vi.waitFor(() => expect(browserProcesses()).toEqual([]), PATIENTLY);
  });

  test("it ends with a crawler that is killed while a page spins, and the next run sweeps up", async () => {
    const program = `
      import { BrowserRenderer } from "${new URL("../../dist/net/browser/renderer.js", import.meta.url)}";
      const body = Buffer.from("<script>const ask = new XMLHttpRequest(); ask.open('GET', '/', false); ask.send(); for (;;);</script>");
      const response = { status: 200, headers: new Map(), body };
      const load = async () => (setTimeout(console.log, 300, "spinning"), response);
      const renderer = new BrowserRenderer({ executable: process.argv[1], userAgent: "a", cookies: { visibleAt: () => [] } });
      await renderer.render({ url: process.argv[2], response, load, timeoutMs: 50000 });`;
    const child = spawn(process.execPath, ["--input-type=module", "-e", program, executable!, (await serve({})).url()]);
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child.stdout, "data");
    expect(browserProcesses(child.pid).some(({ command }) => command.includes("--type=renderer"))).toBe(true);
    expect(profilesOf(child.pid!)).toHaveLength(1);
    child.kill("SIGKILL");
    await vi.waitFor(() => expect(browserProcesses(child.pid)).toEqual([]), PATIENTLY);
    await removeProfile(await newProfile());
    expect(profilesOf(child.pid!)).toEqual([]);
  });

  test.each([
    ["echo 'libnss3.so is missing' >&2", /did not start as a browser \(libnss3.so is missing\)\. Install Chromium/],
    ["echo 'No usable sandbox!' >&2", /cannot start its sandbox.*chromium-sandbox/],
  ])("a program that does %s is explained", async (command, message) => {
    const folder = tempFolder();
    chmodSync(folder, 0o755);
    const program = join(folder, "browser");
    writeFileSync(program, `#!/bin/sh\n${command}\nexit 1`, { mode: 0o755 });
    await expect(tempRig({ executable: program }).attempt((await serve({})).url())).rejects.toThrow(message);
  });
});

describe.skipIf(!executable)("a bad page costs only itself", () => {
  const rig = sharedRig();

  test.each([
    ["spins", "for (;;) console.log('again')", 2000, "timeout"],
    ["fills its heap", "for (const all = []; ; ) all.push(new Array(1e6).fill(0.5))", 40_000, "crashed"],
    ["builds too much", "document.body.innerHTML = '<div hidden>' + '<i></i>'.repeat(310000)", 40_000, "too-large"],
  ])("one that %s", async (_what, code, timeoutMs, reason) => {
    const web = await serve({ "/bad": script(code), "/": script("document.body.append('fine')") });
    const [bad, beside] = await Promise.all([rig.attempt(web.url("/bad"), { timeoutMs }), rig.render(web.url())]);
    expect(bad).toMatchObject({ kind: "failure", reason });
    expect(beside.text).toContain("fine");
  });

  test.runIf(process.platform === "linux")("one that fills memory outside its heap", async () => {
    const code =
      "const all = []; for (let n = 0; n < 20; n++) all.push(new Uint8Array(1e8).fill(1)); for (;;) all[0][0]++;";
    expect(await rig.attempt((await serve({ "/": script(code) })).url())).toMatchObject({ reason: "crashed" });
  });

  test("dialogs do not hold a page up", async () => {
    const code =
      "onbeforeunload = () => 'stay'; alert(1); confirm(2); prompt(3); print(); document.body.append('past')";
    expect((await rig.render((await serve({ "/": script(code) })).url())).text).toContain("past");
  });

  test("a page can be cancelled", async () => {
    const aborter = new AbortController();
    const web = await serve({ "/": script("fetch('/a')"), "/a": () => aborter.abort() });
    expect(await rig.attempt(web.url(), { signal: aborter.signal })).toMatchObject({ reason: "cancelled" });
  });
});
