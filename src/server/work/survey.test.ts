import { expect, test } from "vitest";
import { FolderTree } from "./survey.js";

const fetched = (key: string) =>
  ({ key, state: "fetched", reason: null, depth: 1, status: 200, type: "html", bytes: 10 }) as const;

test("keeps the counts of large folders exact when it must forget small ones", () => {
  const tree = new FolderTree(20);
  for (let at = 0; at < 1000; at++) {
    tree.add(fetched(`http://a.test/docs/${at}?from=/elsewhere/`));
    tree.add(fetched(`http://a.test/users/${at}/`));
  }
  const [host, ...others] = tree.largest(5);
  expect(tree.isExact).toBe(false);
  expect([host, others]).toMatchObject([{ name: "a.test", urls: 2000, bytes: 20_000 }, []]);
  expect(host!.children).toMatchObject([
    { name: "docs", urls: 1000, children: [] },
    { name: "users", urls: 1000, children: [{ urls: 1 }, { urls: 1 }] },
  ]);
});
