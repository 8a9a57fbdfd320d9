import { expect, test, vi } from "vitest";
import { hasScreen, press, screen } from "../session/screen.js";
import { club, fields, PASSWORD, USER } from "../session/support.js";
import { html, story } from "../support/pages.js";
import { follow } from "./runner.js";

test.skipIf(!hasScreen)("behind a login", { timeout: 120_000 }, async () => {
  const wiki = await club({ more: { "/logout": story("signed out") } });
  // As with single sign-on that knows its user, nothing has to be typed.
  const send = `<script>
    const [form] = document.forms;
    form.who.value = "ann";
    form.word.value = "${PASSWORD}";
    form.submit();
  </script>`;
  const intranet = await club({ form: html("Sign in", fields() + send) });
  const env = await screen();
  const reader = await follow("login", {
    sites: { "https://wiki.example.com": wiki, "https://intranet.example.com": intranet },
    swap: { "ann:secret": USER },
    env,
  });

  await reader.run("dragline crawl", 1);
  await reader.runUntil("dragline login");
  expect(wiki.count("/logout")).toBe(0);

  const login = reader.start("dragline login");
  await vi.waitUntil(() => intranet.count("/welcome") > 0, { timeout: 60_000 });
  press(env, "mousemove", "400", "400", "click", "1", "sleep", "2", "key", "ctrl+w");
  expect(await login.ended, login.output()).toBe(0);
  await login.shown();
  await reader.runUntil();
  expect(intranet.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  expect(intranet.tries).toEqual([PASSWORD]);
});
