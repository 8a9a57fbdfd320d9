import { expect, test } from "vitest";
import { answerToConsent, type Control, purposeOf } from "./controls.js";
import { scanHtml } from "./scan.js";

const judged = (label: string, facts: Partial<Control> = {}): string | undefined => {
  const purpose = purposeOf({ label, names: "", ...facts });
  return purpose && `${purpose.kind}${purpose.isSure ? "" : "?"}`;
};

test.each([
  ...["Load more", "Show 20 more results", "See all reviews", "Mehr laden", "Weitere Artikel anzeigen", "Voir plus"],
  ...["Cargar más", "Carica altri", "Pokaż więcej", "Daha fazla göster", "Показать ещё", "عرض المزيد", "加载更多"],
  ...["もっと見る", "더 보기", "Xem thêm"],
])("%s asks for more, wherever it stands in the content", (label) => {
  expect(judged(label)).toBe("more");
  expect(judged(label, { place: "chrome" })).toBeUndefined();
});

test.each([
  ...["Buy more", "Buy now", "Delete all", "Subscribe to see more", "Like", "Add more", "Mark all read", "Vote"],
  ...["Jetzt kaufen", "Alle löschen", "Mehr bestellen", "Tout supprimer", "S'abonner", "Comprar más", "Купить ещё"],
  ...["立即购买", "すべて削除", "구독하기", "حذف الكل", "🗑️", "👍 12", "Back to top", "Show less"],
])("%s is left alone, even after a list and under a misleading name", (label) => {
  expect(judged(label, { followsList: true, names: "load-more" })).toBeUndefined();
});

test.each<[string, Partial<Control>, string | undefined]>([
  ["Load more", { names: "btn js-delete" }, undefined],
  ["", { names: "fa fa-trash", followsList: true }, undefined],
  ["", { names: "loadMore", followsList: true }, "more"],
  ["", { names: "icon", followsList: true }, "more?"],
  ["Zaidi", { followsList: true }, "more?"],
  ["Older posts", { followsList: true }, "more"],
  ["Get more credits", { followsList: true }, "more?"],
  ["Zaidi", {}, undefined],
  ["Zaidi", { followsList: true, isRepeated: true }, undefined],
  ["›", { place: "pager" }, "next"],
  ["Next", { place: "form", followsList: true }, undefined],
  ["2 Go to page 2", { place: "pager" }, "page"],
  ["4", { followsList: true }, "page?"],
  ["Install", { role: "tab" }, "tab"],
  ["Reviews", { role: "tab", isFilled: true }, undefined],
  ["Delete account", { role: "tab" }, undefined],
  ["How do I delete my account?", { role: "fold" }, "fold"],
  ["Delete this item from my list", { role: "fold" }, undefined],
  ["Show more", { role: "toggle" }, undefined],
])("%j with %j is %s", (label, facts, purpose) => {
  expect(judged(label, facts)).toBe(purpose);
});

test.each([
  [["Accept all", "Settings", "Reject all"], true, "Reject all"],
  [["Alle akzeptieren", "Nur notwendige"], true, "Nur notwendige"],
  [["Tout accepter", "Continuer sans accepter"], true, "Continuer sans accepter"],
  [["Refuse and subscribe", "I agree"], true, "I agree"],
  [["I agree", "×"], true, "×"],
  [["I agree"], false, undefined],
])("of %j, consent is ended by the least that will do", (labels, mayAccept, answer) => {
  const buttons = labels.map((label) => ({ label, names: "" }));
  expect(answerToConsent(buttons, mayAccept)?.label).toBe(answer);
});

const LIST = "<ul><li>One row</li><li>Two rows</li><li>Three rows</li></ul>";
const TABS = '<b role="tab" aria-selected="true" aria-controls="a">A</b><b role="tab" aria-controls="b">B</b>';
test.each([
  ["<button>Load more</button>", "sure"],
  ['<a href="#">Mehr&nbsp;laden</a>', "sure"],
  ['<a href="?page=2">Load more</a>', undefined],
  ["<header><button>Show more</button></header>", undefined],
  [`${LIST}<button><svg></svg></button>`, "unsure"],
  [`${LIST}<button>Buy now</button>`, undefined],
  [`${LIST}<nav><button>1</button><button>2</button></nav>`, "sure"],
  [`${TABS}<div id="a">Text</div><div id="b"></div>`, "sure"],
  [`${TABS}<div id="a">Text</div><div id="b">Text</div>`, undefined],
  ['<b role="tab">A</b><b role="tab">B</b><div role="tabpanel">Text</div>', "sure"],
  ['<h3><button aria-expanded="false">Terms</button></h3><div hidden>Loading…</div>', "sure"],
  ["<details><summary>Terms</summary></details>", "sure"],
  ["<details><summary>Terms</summary><p>Text</p></details>", undefined],
])("the scanner's sign for %s is %s", (markup, sign) => {
  const scan = (html: string) => scanHtml(Buffer.from(html), { agent: "" }).control;
  expect([scan(`${markup}<script src="/a.js"></script>`), scan(markup)]).toEqual([sign, undefined]);
});
