// Source text that runs in the browser, before a document's own scripts.

import { TRAILS_OFF, WAITING } from "../../content/html/shell-signs.js";
import type { Navigation } from "../../model/renderer.js";
import { BOUNDS } from "./bounds.js";
import { CONTROLS } from "./control-script.js";

/** What the observer tells of one frame. */
export interface Look {
  /** It is still loading, or waits for a short timer or a worker. */
  busy: boolean;
  hasSlowTimer: boolean;
  hasAnyTimer: boolean;
  /** It shows a "Loading…" or the like. */
  hasPlaceholder: boolean;
  nodes: number;
  /** The length of its text, and of all its strings. */
  text: number;
  characters: number;
  /** A hash of its text, and how often its markup has changed. */
  textHash: number;
  mutations: number;
  hasFrames: boolean;
  /** Since the last look. */
  navigations: Navigation[];
}

/**
 * Runs among the page's own scripts, as only there can timers be seen. It answers the observer's question by
 * cancelling an event. A page that meddles with it changes only how long it is waited for.
 */
export const TIMER_WATCH = `(() => {
  const { setTimeout: later, clearTimeout: cancel } = window;
  const awaited = new Set(), slow = new Set(), all = new Set();
  const forget = (id) => (awaited.delete(id), slow.delete(id), all.delete(id));
  for (const name of ["setTimeout", "setInterval"]) {
    const start = window[name];
    window[name] = (task, delay, ...rest) => {
      const id = start(task, delay, ...rest);
      const isSlow = delay > ${BOUNDS.timerMs};
      all.add(id);
      if (!(delay > ${BOUNDS.slowTimerMs})) (isSlow ? slow : awaited).add(id);
      if (name === "setTimeout") later(() => forget(id), delay);
      else if (isSlow) later(() => slow.delete(id), delay);
      return id;
    };
  }
  window.clearTimeout = window.clearInterval = (id) => (forget(id), cancel(id));

  const expectReply = (worker) => (awaited.add(worker), worker);
  window.Worker = class Worker extends window.Worker {
    constructor(...given) {
      super(...given);
      for (const type of ["message", "error"]) this.addEventListener(type, () => awaited.delete(this));
      expectReply(this);
    }
    postMessage(...given) {
      expectReply(this);
      super.postMessage(...given);
    }
  };
  addEventListener("dragline-idle", (event) => awaited.size > 0 && event.preventDefault());
  addEventListener("dragline-done", (event) => slow.size > 0 && event.preventDefault());
  addEventListener("dragline-still", (event) => all.size > 0 && event.preventDefault());
  // What was ticking before a press is no effect of it.
  addEventListener("dragline-press", () => (awaited.clear(), slow.clear()));

  // A shared worker's requests belong to no page, and applications do without one where it is missing.
  delete window.SharedWorker;
  // Going back cannot be cancelled, and would leave the page.
  History.prototype.back = History.prototype.forward = History.prototype.go = () => {};
  // Each message would be sent to the crawler's process.
  for (const name of Object.keys(console)) if (typeof console[name] === "function" && name !== "createTask") console[name] = () => {};
})()`;

/** Runs in an isolated world: it shares the page's DOM, but none of its globals or prototypes. */
export const OBSERVER = `(() => {
  const navigations = [];
  let leaving = false;
  if (window === top) window.navigation?.addEventListener("navigate", (event) => {
    if (leaving) return;
    const { url, sameDocument } = event.destination;
    if (!sameDocument) event.preventDefault();
    if (event.formData || navigations.length >= ${BOUNDS.navigations}) return;
    navigations.push({ url, kind: sameDocument ? "history" : "leave" });
  });

  function* nodesOf(root) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT | NodeFilter.SHOW_COMMENT);
    while (walker.nextNode()) {
      yield walker.currentNode;
      if (walker.currentNode.shadowRoot instanceof ShadowRoot) yield* nodesOf(walker.currentNode.shadowRoot);
    }
  }

  // Observers of scrolling and intersection are told when a frame is drawn.
  const drawn = () => new Promise((done) => {
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, 250);
  });

  const isDenied = (question) => !dispatchEvent(new Event(question, { cancelable: true }));
  const isPlaceholder = ({ data }) => data.trim().length <= 40 && ${WAITING}.test(data) && ${TRAILS_OFF}.test(data);
  const showsPlaceholder = (node) => isPlaceholder(node) && node.parentElement?.checkVisibility({ opacityProperty: true, visibilityProperty: true }) === true;

  let mutations = 0;
  new MutationObserver(() => mutations++).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

  const look = async () => {
    if (window === top) await drawn();
    let nodes = 0, text = 0, characters = 0, textHash = 0, hasFrames = false, hasPlaceholder = false;
    for (const node of nodesOf(document)) {
      if (++nodes > ${BOUNDS.nodes}) break;
      if (node instanceof CharacterData) characters += node.length;
      else for (const name of Element.prototype.getAttributeNames.call(node)) characters += Element.prototype.getAttribute.call(node, name)?.length ?? 0;
      if (node instanceof Text && !/^(script|style|noscript|title)$/.test(node.parentNode.localName)) {
        const shown = node.data.trim();
        text += shown.length;
        for (let at = 0; at < shown.length; at++) textHash = (Math.imul(textHash, 31) + shown.charCodeAt(at)) | 0;
        hasPlaceholder ||= showsPlaceholder(node);
      }
      hasFrames ||= node instanceof HTMLIFrameElement || node instanceof HTMLFrameElement;
    }
    const busy = document.readyState !== "complete" || isDenied("dragline-idle");
    const hasSlowTimer = isDenied("dragline-done"), hasAnyTimer = isDenied("dragline-still");
    return { busy, hasSlowTimer, hasAnyTimer, hasPlaceholder, nodes, text, characters, textHash, mutations, hasFrames, navigations: navigations.splice(0) };
  };

  // A page that a laptop would scroll may fit into this window, and wait for an event that never comes.
  let nudgedAt = 0;
  const nudge = () => {
    const height = document.body?.offsetHeight ?? 0;
    if (height <= Math.max(nudgedAt, 500) || height >= innerHeight) return false;
    nudgedAt = height;
    document.dispatchEvent(new Event("scroll", { bubbles: true }));
    return true;
  };

  // Applications often scroll a pane of their own, and not the window.
  const scroll = () => {
    const isPane = (node) => node instanceof Element && node.clientHeight >= 200 && node.scrollHeight > node.clientHeight &&
      /auto|scroll/.test(getComputedStyle(node).overflowY);
    const area = (pane) => pane.clientWidth * pane.clientHeight;
    const [largest] = [...nodesOf(document)].filter(isPane).sort((a, b) => area(b) - area(a));
    const moves = (pane) => {
      const from = pane.scrollTop;
      pane.scrollBy({ top: Math.min(pane.clientHeight, innerHeight), behavior: "instant" });
      return pane.scrollTop > from;
    };
    return [document.scrollingElement, largest].filter((pane) => pane && moves(pane)).length > 0 || nudge();
  };

  const scrollWindow = (top) => {
    const from = scrollY;
    scrollTo({ top, behavior: "instant" });
    return from;
  };

  // A blank page reached from within keeps the origin and the process.
  const leave = () => {
    leaving = true;
    location.replace("about:blank");
  };

  const forget = () => {
    window.name = "";
    sessionStorage.clear();
  };

  globalThis.observer = { look, scroll, scrollWindow, leave, forget, ...(${CONTROLS})(nodesOf, isPlaceholder) };
})()`;
