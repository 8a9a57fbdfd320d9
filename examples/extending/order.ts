// An order that fetches short addresses first. To add it, save it as src/core/order/shortest.ts, and put into orders.ts:
//   export { shortest } from "./shortest.js";
import type { OrderFactory } from "../../src/model/order.js";

export const shortest: OrderFactory = () => ({ score: ({ url }) => -url.length });
