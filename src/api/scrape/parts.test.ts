import { expect, test } from "vitest";
import { selectContent } from "./parts.js";

test("a selector that would take hours is given up, and the next page is read as usual", () => {
  const select = (html: string, selector: string) =>
    selectContent(html, "https://example.com/", { include: [selector], exclude: [], wholePage: false }).markdown;
  expect(() => select("<p>x</p>".repeat(3000), `b ${"~ p ".repeat(30)}`)).toThrow("Give simpler ones");
  expect(select("<p>one</p><p>two</p>", "p ~ p")).toBe("two");
});
