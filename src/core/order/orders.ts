// The orders that `--order` can name.
export { auto } from "./auto.js";
export { bestFirst as "best-first", fish, shark } from "./focused.js";
export { opic } from "./opic.js";
export { pagerank } from "./pagerank.js";
export { bfs, dfs } from "./traversal.js";
