import { expect, test } from "vitest";
import { flood } from "../../test/support/mutations.js";
import { actionWord, assetExtension, isLoginUrl } from "./shapes.js";

const at = (target: string): string => `http://site.test${target}`;

test("an asset is known by its path's extension", () => {
  const targets = ["/a.JPG", "/a.woff2?v=1", "/view?file=a.png", "/node.js/", "/a.pdf"];
  expect(targets.map((target) => assetExtension(at(target)))).toEqual([
    "jpg",
    "woff2",
    undefined,
    undefined,
    undefined,
  ]);
});

test.each([
  ...["/logout", "/users/sign_out", "/Account/LogOff", "/logout.php?sid=1", "/logout.html", "/do_logout"],
  ...["/wp-login.php?action=logout", "/wiki/Special:UserLogout", "/?task=user.logout", "/logout;jsessionid=1"],
  ...["/posts/3/delete", "/list?action=del&id=3", "/?add-to-cart=7", "/cart/add/7", "/deleteUser.do"],
])("%s acts", (target) => expect(actionWord(at(target))).toBeDefined());

test.each([
  "/blog/how-to-logout-safely",
  "/api/delete.html",
  "/deleted",
  "/catalog-outlet",
  "/design-off",
  "/es/del/a",
])("%s only reads", (target) => expect(actionWord(at(target))).toBeUndefined());

test("knows login pages", () => {
  const logins = [...["/login", "/users/sign_in", "/wp-login.php", "/session/new"].map(at), "https://sso.site.test/"];
  expect(logins.filter(isLoginUrl)).toEqual(logins);
  expect(["/authors", "/blogin", "/a?next=/login"].map(at).filter(isLoginUrl)).toEqual([]);
});

test.each(["/log", "/", "a.", " "])("finishes on megabytes of %j", (unit) => {
  const text = flood(unit);
  expect([actionWord(at(`/${text}`)), isLoginUrl(at(`/${text}`))]).toEqual([undefined, false]);
});
