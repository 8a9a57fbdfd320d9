// The words with which shops say a few things, in the languages that most of them use. Each is a pattern.

/** One pattern from lines of alternatives. */
function anyOf(lines: TemplateStringsArray): string {
  return `(?:${lines.raw[0]!.trim().replace(/\s*\n\s*/g, "|")})`;
}

const BUYING = anyOf`
  add(?: item)? to (?:my |your |shopping )?(?:cart|bag|basket|trolley|order)|buy(?: it)?(?: now| online)?$|order now|pre-?order
  place bid|in den (?:warenkorb|einkaufswagen)|(?:jetzt |sofort-)?kaufen$|(?:jetzt )?bestellen$|ajouter au panier|acheter$
  achat immédiat|commander$|aggiungi al carrello|acquista(?: ora)?$|compra(?:r|lo)?(?: ahora| agora| ya| ora| subito)?$
  (?:añadir|agregar) (?:al?|a la) (?:carr|cesta|bolsa)|adicionar (?:ao|à) (?:carrinho|cesto|sacola)|in (?:de |het |mijn )?winkel
  (?:dodaj )?do koszyka|kup teraz|(?:přidat |vložit |pridať )?do košík|koupit$|lägg i (?:varu|kund)|köp$|læg i (?:kurv|indkøb)|køb$
  legg i handle|kjøp$|lisää ostoskoriin|(?:lisa )?ostukorvi|į krepšelį|pievienot grozam|adaug[aă] [iî]n co[sș]|kosárba
  dodaj u (?:košaricu|korpu)|sepete ekle|προσθήκη στο καλάθι|(?:добавить )?в корзину|купит[ьи]$|до кошика|купи$|добави в
  הוס(?:ף|פה) לסל|[أا]ضف [إا]لى (?:ال)?(?:سلة|عربة)|افزودن به سبد|カートに|加入购物车|加入購物車|立即购买|장바구니 ?담기|구매하기
  thêm vào giỏ|mua ngay|beli sekarang|(?:tambah|masukkan) (?:ke )?keranjang|(?:เพิ่ม|หยิบ)(?:ลง|ใส่)(?:ใน)?(?:ตะกร้า|รถเข็น)`;
export const BUY = new RegExp(String.raw`^\P{L}{0,3}${BUYING}`, "iu");

export const SOLD_OUT = new RegExp(
  anyOf`
  out of stock|sold out|(?:currently|temporarily) unavailable|^unavailable|no longer available|not in stock|^discontinued
  (?:listing|bidding|auction) (?:has |was )?(?:ended|sold)|ausverkauft|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager|vorrätig)|rupture de stock|épuisé
  ^(?:\S+ ){0,2}indisponible|non (?:è più )?disponibile|esaurito|agotado|sin stock|^(?:\S+ )?no disponible|esgotado|indisponível
  uitverkocht|niet (?:op voorraad|leverbaar)|niedostępny|vyprodáno|není skladem|slut i lager|(?:ej|inte) i lager|udsolgt|utsolgt
  ikke på lager|loppuunmyyty|stoc epuizat|elfogyott|nincs készleten|tükendi|stokta yok|εξαντλήθηκε|нет в наличии
  немає в наявності|изчерпан|אזל|(?:לא|אינו) במלאי|غير متوفر|ناموجود|在庫切れ|売り切れ|缺货|缺貨|售罄|품절|hết hàng|stok habis|สินค้าหมด`,
  "iu",
);

/** What stands in the place of the button while there is nothing to buy. */
export const AWAITED = new RegExp(
  anyOf`
  ^(?:notify|e-?mail|tell|alert) me (?:when|if)|^notify me$|^join (?:the )?wait ?list|^coming soon\W*$|benachrichtigen sie mich
  ^(?:prévenez|avertissez)-moi|^av[ií]s[ae]-?m[ei]\b|^powiadom o dostępności|^сообщить о поступлении`,
  "iu",
);

/** Some of these are part of the words above, which must be tried first. */
export const IN_STOCK = new RegExp(
  anyOf`
  \bin[- ]stock\b|^available(?: now| online)?\W*$|\d available|^only \d+ left|auf lager|lieferbar|vorrätig|^sofort verfügbar
  ^(?:available|ready) (?:to ship|for delivery|from these)|^erhältlich bei|^disponib(?:le|ile) (?:presso|auprès|a través)
  en stock|^disponib(?:le|ile|il)\W*$|disponibilità immediata|em (?:stock|estoque)|op voorraad|dostępny|skladem|i lager|på lager
  varastossa|[iî]n stoc\b|készleten|raktáron|stokta|διαθέσιμο|в наличии|в наявності|в наличност|במלאי|متوفر|在庫あり|有货|còn hàng`,
  "iu",
);

const GOODS = anyOf`
  item|product|article|artikel|art\.?|stock|catalog(?:ue)?|cat\.?|web|style|bestell|produkt|post(?:ing)?|ad|listing|vare|toote|tuote`;
const NUMBER = anyOf`#|no\b\.?|nr\b\.?|n[°º]|num(?:ber|mer|ero)\b|[ck]ode\b|koodi?\b|id\b`;
const OTHER_LABELS = anyOf`
  asin|r[eé]f(?:[eé]rence|erencia|erência)?\b|c[oó]d(?:igo|ice)?\b|cikkszám|(?:ürün|stok) kodu|κωδικός(?: προϊόντος)?|артикул
  код(?: товар[ау])?|מק"ט|קוד מוצר|商品番号|商品コード|品番|货号|商品编号|상품코드|mã sản phẩm|รหัสสินค้า`;
const CODE_OF_GOODS = String.raw`(?:[ck][oó]d(?:igo|ice|e)?\.?|id|n[uú]m[eé]ro|r[eé]f\p{L}*\.?)(?: d\p{L}{1,4})? (?:l')?(?:produ\p{L}+|prodotto|art[ií]c\p{L}+|objet|oggetto)`;

/** A label such as "Item no.", and what follows it. */
export const SKU_LABEL = new RegExp(
  String.raw`^(?:\p{L}+ )?(?:sku(?: ?${NUMBER})?|${GOODS}[ -]?${NUMBER}|${CODE_OF_GOODS}|${OTHER_LABELS})[\s:：#.\u200e\u200f]*(.*)$`,
  "iu",
);
