import { expect, test } from "vitest";
import { flood } from "../../test/support/mutations.js";
import { actionSign, isActionText } from "./actions.js";

const signIn = (target: string, isEmbedded = false) => actionSign(`http://site.test${target}`, isEmbedded);
const HEX = "0123456789abcdef0123456789abcdef";

test.each([
  ...["/c.php?c=5&_wpnonce=9f3ab41c07", "/jobs/3?sesskey=Xk29fjA81b", "/a?csrf=77ab01ce99d2", "/a?x=1;_xsrf=q"],
  ...[
    "/a?authenticity_token=abc",
    "/a?token=5f1d7c0e%2B%5C",
    "/a?atl_token=B2-X9-77",
    "/a?my_post_key=a1",
    `/a?${HEX}=1`,
  ],
  ...[`/a?a1b2c3d=${HEX}`, "/compare/form_key/Zx81Lq0pTT/", "/files/3?nonce=1a2b", "/item?id=1&auth=9be1c07a55"],
])("%s carries a token", (target) => expect(signIn(target)).toMatch(/one-time token/));

test.each([
  ...["/logout", "/users/7/ban", "/users/ada/ban", "/issues/7/close", "/blog/5/publish", "/admin/cache/flush"],
  ...["/c.php?action=trashcomment", "/c.php?action=spamcomment", "/p?do=activate", "/?task=articles.unpublish"],
  ...["/w?action=markpatrolled", "/w?action=watch", "/p?action=install-plugin", "/list?approve=3", "/list?del_id=3"],
  ...["/inbox/mark-all-read", "/notifications/mark_as_read", "/delete-invoice/5", "/invoiceCancel.aspx?id=4"],
  ...["/user_ban.php", "/clear-cache", "/konto/l%C3%B6schen", "/#/users/7/ban", "/wiki/Page/delete", "/post-new.php"],
  ...["/files/delete/photo.jpg", "/graphql?query=mutation%7Bbuy%7D", "/support/tickets/approve/9"],
])("%s names a deed", (target) => expect(signIn(target)).toBeDefined());

test.each([
  ...["/help/removing-stains", "/help/remove-stains", "/remove-stains-from-wool", "/docs/enable/", "/wiki/Ban"],
  ...["/archive/2023", "/watch?v=a1b2c3d4", "/2023/01/08/like/", "/banners", "/cancellation-policy", "/docs/2/install"],
  ...[
    "/w?action=history",
    "/w?action=edit",
    "/w?action=view-archive",
    "/w?mode=deleted",
    "/w?mode=banner",
    "/w?hidebots=1",
  ],
  ...[
    "/list?pageToken=CiAK8x71",
    "/commit?hash=9f3ab41c07",
    "/search?q=csrf",
    "/docs/csrf/protection",
    "/coins?token=bitcoin",
  ],
  ...["/photo.jpg?token=9f3ab41c07", "/report.pdf?nonce=9f3ab41c07", "/o/1?Expires=1&Signature=a&token=9f3ab41c07"],
  ...["/o/1?X-Amz-Security-Token=9f3ab41c07&X-Amz-Signature=1", "/download/7?token=9f3ab41c07", "/whats-new.php"],
])("%s only reads", (target) => expect(signIn(target)).toBeUndefined());

test("what a page embeds may be signed or named after a button, but may not act", () => {
  const targets = ["/avatar?token=9f3ab41c07", "/icons/delete/16.png", "/logout", "/cron?_wpnonce=9f3ab41c07"];
  expect(targets.map((target) => signIn(target, true) !== undefined)).toEqual([false, false, true, true]);
});

test("a link's text acts only if it says nothing else", () => {
  const deeds = ["Log out", "[ Sign-off ]", "Delete permanently", "Turn on", "Mark all as read", "Löschen", "删除"];
  expect(deeds.filter(isActionText)).toEqual(deeds);
  expect(["Delete a branch in Git", "Removing stains", "Cancel", "Archive", ""].filter(isActionText)).toEqual([]);
});

test.each(["/log", "/", "/1", "a.", " ", "&a=b"])("finishes on a flood of %j", (unit) => {
  const text = flood(unit).slice(0, 100_000);
  expect([signIn(`/${text}`), signIn(`/?${text}`), isActionText(text)]).toEqual([undefined, undefined, false]);
});
