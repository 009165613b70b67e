// @ts-check
// Shows new writes without a reload. Pages are compared whole, so a player's page cannot tell
// when a secret is written.
"use strict";

const INTERVAL_MS = 1500;
// While a narration is being written.
const BUSY_INTERVAL_MS = 200;
const TIMEOUT_MS = 4000;
const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {ParentNode} root @returns {void} */
function localise(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
}

/** @param {Node} a @param {Node} b @returns {boolean} */
function isCounterpart(a, b) {
  if (a instanceof Element && b instanceof Element) return a.tagName === b.tagName && a.id === b.id;
  return a.nodeType === b.nodeType;
}

/** Changes only what differs, so that the selection, the focus and what was typed stay.
 * @param {Node} old @param {Node} fresh @returns {void} */
function update(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.isEqualNode(fresh) || old.matches("form[data-typed], form:not(.inline):focus-within")) return;
  for (const { name } of [...old.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value && !old.matches(".play details")) old.setAttribute(name, value);

  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  /** @type {Map<Node, Node>} */
  const kept = new Map();
  // First those that read the same, or a new paragraph would take the place of the one being read.
  for (const matches of [(/** @type {Node} */ a, /** @type {Node} */ b) => a.isEqualNode(b), isCounterpart]) {
    for (const node of freshes.filter((node) => !kept.has(node))) {
      const at = olds.findIndex((other) => matches(other, node));
      if (at >= 0) kept.set(node, olds.splice(at, 1)[0]);
    }
  }
  for (const gone of olds) gone.remove();
  let next = old.firstChild;
  for (const node of freshes) {
    const own = kept.get(node);
    if (own) update(own, node);
    if (own && own === next) next = next.nextSibling;
    else old.insertBefore(own ?? node, next);
  }
}

/** @param {Document} fresh @returns {void} */
function show(fresh) {
  const blocks = [...document.querySelectorAll("main :is(p, h1, h2, h3, dd, td, .field)")];
  const visible = window.scrollY > 0 ? blocks.filter((block) => block.getBoundingClientRect().top >= 0).slice(0, 20) : [];
  const tops = visible.map((block) => block.getBoundingClientRect().top);
  localise(fresh);
  document.title = fresh.title;
  for (const part of ["header", "main"]) {
    const [old, own] = [document.querySelector(part), fresh.querySelector(part)];
    if (old && own) update(old, own);
  }
  const at = visible.findIndex((block) => block.isConnected);
  if (at >= 0) window.scrollBy(0, visible[at].getBoundingClientRect().top - tops[at]);
}

/** @param {string} message @returns {void} */
function warn(message) {
  const banner = document.getElementById("offline");
  if (banner && banner.textContent !== message) banner.textContent = message;
}

/** @returns {Promise<void>} */
async function refresh() {
  const abort = new AbortController();
  const askedAt = performance.now();
  const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(location.href, { signal: abort.signal });
    const text = await response.text();
    const fresh = new DOMParser().parseFromString(text, "text/html");
    // What is gone is shown as gone, but never in place of something that was typed.
    const isTyping = document.querySelector("main form[data-typed], main .alert") !== null;
    const isShown = fresh.querySelector("main") && (response.ok || (response.status === 404 && !isTyping));
    if (isShown && !document.querySelector("main .alert")) {
      show(fresh);
      document.dispatchEvent(new CustomEvent("shown", { detail: { askedAt } }));
    }
    warn(isShown ? "" : `This page is no longer live. ${fresh.querySelector("main p")?.textContent ?? text}`);
  } catch {
    warn("The viewer does not answer, so this page may be out of date. Trying again…");
  } finally {
    clearTimeout(timer);
  }
}

/** @returns {Promise<void>} */
async function keepLive() {
  if (!document.hidden) await refresh();
  const pause = document.querySelector("[data-busy]") ? BUSY_INTERVAL_MS : INTERVAL_MS;
  await new Promise((resolve) => {
    wake = () => resolve(undefined);
    setTimeout(wake, pause);
  });
  keepLive();
}

localise(document);
/** Ends the pause. */
let wake = () => {};
setTimeout(keepLive, document.querySelector("[data-busy]") ? BUSY_INTERVAL_MS : INTERVAL_MS);
document.addEventListener("sent", () => wake());

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search instanceof HTMLInputElement && !document.activeElement?.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});
