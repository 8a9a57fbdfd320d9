import type { Order } from "../../model/order.js";
import type { Settings } from "../../model/settings.js";
import { breadthFirst, depthFirst } from "./traversal.js";

export function orderFor({ order }: Settings): Order {
  return order === "dfs" ? depthFirst : breadthFirst;
}
