// What the labels and class names of controls say, in the languages that most sites are written in.
// Each pattern is for text that has been through `wordsOf`.

/** Scripts that put no spaces around a word, or that join endings to it. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{Emoji_Presentation}\p{So}]`;

/** Compiled on first use: that takes milliseconds, and most pages have no control to ask about. */
class Words {
  readonly #list: string;
  #compiled: RegExp | undefined;

  constructor(list: string) {
    this.#list = list;
  }

  get pattern(): RegExp {
    if (this.#compiled) return this.#compiled;
    const [all, unspaced] = [this.#list.trim().split(/\s+/), new RegExp(UNSPACED, "u")];
    const words = all.filter((word) => !unspaced.test(word)).join("|");
    const parts = all.filter((word) => unspaced.test(word));
    this.#compiled = new RegExp([`(?:^| )(?:${words.replaceAll("_", " ")})(?= |$)`, ...parts].join("|"), "u");
    return this.#compiled;
  }

  test(text: string): boolean {
    return this.pattern.test(text);
  }
}

/** `list` holds patterns with white space between them. In a pattern, `_` stands for a space. */
const anyWord = (list: string): Words => new Words(list);

/** In lower case with single spaces. Punctuation goes, but arrows and other symbols stay as words. */
export function wordsOf(text: string): string {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replace(/[\p{So}›»‹«<>→←↓×]+/gu, " $& ");
  return spaced
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\d\p{So}›»‹«<>→←↓×]+/gu, " ")
    .trim();
}

/** Wherever one of these stands, in a label, a class name or an address, using the thing changes something. */
export const ACTS: Words = anyWord(String.raw`
  buy purchase pay checkout cart basket wishlist (?:order|book)_now place_order preorder donate bid
  delete remove erase destroy discard trash danger (?:un)?subscribe (?:un)?follow (?:un|dis)?like (?:up|down)?vote
  favou?rite bookmark heart thumbs? submit register (?:sign|log)_?(?:up|in|out|off) upgrade redeem
  kaufen bestellen bezahlen warenkorb kasse spenden löschen loeschen entfernen leeren abonnieren abbestellen abstimmen
  gefällt folgen (?:ab)?senden anmelden abmelden registrieren
  acheter achetez commander payer panier supprimer effacer (?:dés)?abonner abonnez voter aime suivre envoyer inscrire
  déconnexion comprar compre pagar carrito carrinho cesta eliminar borrar excluir apagar remover suscr[ií]b\p{L}*
  assinar inscrever votar gusta curtir seguir enviar acquista compra paga carrello elimina cancella rimuovi iscriviti
  abbonati vota piace segui invia kopen koop bestel winkelwagen verwijder(?:en)? abonneer abonneren stem verzenden
  köp kjøp køb osta radera ta_bort slett? poista prenumerera tilaa rösta kup kupuj zamów koszyka? usuń subskrybuj
  głosuj wyślij koupit objednat košíku? smazat odstranit odebírat hlasovat odeslat cumpără șterge vásárlás kosárba törlés
  satın sepete sil abone beğen gönder mua xóa beli hapus langganan αγορά διαγραφή
  купить заказать оплатить корзин\p{L} удалить очистить подписаться отписаться голосовать нравится отправить выйти
  купити видалити підписатися شراء اشتر اشتري حذف اشترك اشتراك إرسال خرید קנה מחק מחיקה הירשם खरीदें हटाएं
  购买 購買 支付 购物车 購物車 下单 删除 刪除 清空 订阅 訂閱 关注 關注 投票 点赞 點讚 收藏 提交 注册 退出
  購入 注文する カート 削除 購読 登録 いいね フォロー 送信 구매 결제 장바구니 삭제 구독 투표 좋아요 제출 ซื้อ ลบ สมัคร
  🗑 🛒 🛍 💳 ❤ ♥ ♡ 👍 👎 ⭐ ★ ☆ 🔔`);

/** These change something as a command, but are ordinary in a class name or in the title of a tab. */
export const COMMANDS: Words =
  anyWord(`add save send confirm apply accept approve reject cancel publish join create generate
  claim order reserve rate mark clear reset upload enable disable hinzufügen speichern bestätigen ajouter enregistrer
  confirmer añadir agregar guardar confirmar adicionar salvar aggiungi salva добавить сохранить 添加 保存 追加 추가 저장`);

/** These do no harm, and show nothing that a crawl wants. */
export const IDLE: Words = anyWord(`copy print share download export close dismiss back top up menu search filters? sort
  settings options actions edit reply contact help play pause zoom theme language less fewer hide collapse prev previous
  first last carousel slider? slick swiper calendar datepicker dropdown tooltip modal weniger zurück moins précédent menos
  anterior meno назад 收起 上一 前へ 이전 ‹ « < ← × ✕ ✖`);

export const MORE: Words =
  anyWord(String.raw`more further older mehr weitere ältere plus davantage suite más mas mais altr[aeio] più
  meer fler mer flere mere lisää więcej další více viac ďalšie több további mult multe više još fazla fazlası\p{L}* devam\p{L}*
  ещё еще больше ще більше повече περισσότερα עוד المزيد مزيد بیشتر और thêm lainnya banyak selengkapnya
  更多 もっと さらに 続き 더보기 더.보기 เพิ่มเติม`);

export const ALL: Words = anyWord(
  "all rest remaining alle tout tous toutes tod[oa]s? tutt[eio] alla wszystkie все 全部 すべて 전체",
);

export const SHOW: Words =
  anyWord(`load show view see read display expand fetch browse laden (?:an)?zeigen ansehen lesen voir
  afficher charger lire ver cargar mostrar leer carregar ler carica mostra vedi leggi laad toon bekijk lees ladda visa
  vis last indlæs näytä lataa pokaż załaduj wczytaj zobacz načíst načítať zobrazit zobraziť mutass betöltése încarcă vezi
  učitaj prikaži göster yükle gör показать загрузить смотреть показати завантажити покажи φόρτωση δείτε טען הצג عرض تحميل
  نمایش देखें लोड xem tải muat lihat tampilkan 加载 加載 載入 查看 显示 顯示 見る 表示 読み込 読む 보기 ดู โหลด`);

export const NEXT: Words =
  anyWord(`next forward weiter nächste vor suivante? siguiente próxim[ao] seguinte successiv[ao] avanti
  volgende nästa neste næste seuraava następna dalej következő următoarea sonraki далее дальше следующая вперёд вперед далі
  επόμενη הבא التالي بعدی अगला tiếp berikutnya selanjutnya 下一页 下一頁 次へ 次の 다음 ถัดไป › » > → ▶ ❯`);

export const CONSENT: RegExp =
  /cookie|consent|gdpr|dsgvo|rgpd|datenschutz|einwillig|traceurs|ciastecz|eväste|çerez|kakor|sütik|куки|クッキー|쿠키/i;

export const REFUSES: Words =
  anyWord(String.raw`reject decline deny refuse disagree (?:do_not|don_t)_(?:accept|agree|consent) necessary
  essentials? required without no ablehnen notwendige\p{L}? essenzielle erforderliche ohne refuser sans nécessaires rechazar
  necesarias rejeitar recusar necessários rifiuta necessari senza weiger(?:en)? noodzakelijke? avvisa neka nödvändiga afvis
  avvis hylkää välttämättömät odrzuć niezbędne odmítnout nezbytné elutasít\p{L}* reddet отклонить отказаться відхилити
  رفض 拒绝 拒絕 必要 拒否 しない 거부`);

export const ACCEPTS: Words =
  anyWord(String.raw`accept agree allow ok okay got_it understand understood akzeptieren annehmen zustimmen
  einverstanden verstanden accepter accepte accord aceptar acepto entendido aceitar aceito accetta accetto accepteren akkoord
  acceptera godkänn godta hyväksy akceptuję akceptuj zgadzam přijmout souhlasím elfogad\p{L}* kabul принять согласен прийняти
  موافق قبول 接受 同意 동의 허용`);

export const CLOSES: Words = anyWord(
  "close dismiss schließen fermer cerrar fechar chiudi sluiten закрыть 关闭 閉じる 닫기 x × ✕ ✖",
);
