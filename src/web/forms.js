// @ts-check
// Sends a form without leaving its page, so that a lost connection cannot take what was typed with it.
"use strict";

const SEND_TIMEOUT_MS = 45000;
const DRAFT = `draft ${location.pathname}`;

/** @param {HTMLFormElement} form @returns {URLSearchParams} */
function contents(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/** It goes beside the buttons, which are in sight.
 * @param {HTMLFormElement} form @param {string} message @param {"failure" | "notice"} sort @returns {void} */
function tell(form, message, sort) {
  const note = form.querySelector(".told") ?? (form.querySelector(".buttons") ?? form).appendChild(document.createElement("p"));
  note.className = `told ${sort}`;
  note.setAttribute("role", sort === "failure" ? "alert" : "status");
  note.textContent = sort === "failure" ? `${message} What you typed is still here.` : message;
  note.scrollIntoView({ block: "nearest" });
}

/** A form that is used again and again keeps its place and its values.
 * @param {HTMLFormElement} form @param {Document} page @returns {void} */
function stay(form, page) {
  const [nonce, fresh] = [form.elements.namedItem("nonce"), page.querySelector("input[name=nonce]")];
  if (nonce instanceof HTMLInputElement && fresh instanceof HTMLInputElement) nonce.value = fresh.value;
  if (!form.matches("[data-clears]")) return tell(form, page.querySelector("#notice")?.textContent ?? "", "notice");
  form.querySelector(".told")?.remove();
  form.removeAttribute("data-typed");
  form.dispatchEvent(new Event("sent", { bubbles: true }));
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button @returns {Promise<void>} */
async function send(form, button) {
  const body = contents(form);
  if (button instanceof HTMLButtonElement && button.name) body.set(button.name, button.value);
  const abort = new AbortController();
  setTimeout(() => abort.abort(), SEND_TIMEOUT_MS);
  const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body, signal: abort.signal });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (response.redirected && form.matches("[data-stays]")) return stay(form, page);
  if (response.redirected) {
    forget();
    return location.assign(response.url);
  }
  const main = page.querySelector("main");
  const refusal = main?.querySelector(".alert");
  if (refusal && form.matches("[data-stays]")) return tell(form, refusal.textContent ?? "", "failure");
  if (!main || !refusal) return tell(form, `Nothing was saved. ${main?.querySelector("p")?.textContent ?? text}`, "failure");
  document.querySelector("main")?.replaceChildren(...main.childNodes);
  if (refusal instanceof HTMLElement) refusal.focus();
  keep();
}

/** @returns {HTMLFormElement | null} */
function typedForm() {
  return document.querySelector("main > form.editor[method=post][data-typed]");
}

/** With the hidden fields, which say what the typing started from. @returns {void} */
function keep() {
  const form = typedForm();
  try {
    if (form) sessionStorage.setItem(DRAFT, contents(form).toString());
  } catch {
    // Without room for it, the warning on leaving has to do.
  }
}

/** @returns {void} */
function forget() {
  typedForm()?.removeAttribute("data-typed");
  sessionStorage.removeItem(DRAFT);
}

/** A browser would bring back the visible fields alone, into a form that claims to be fresh. @returns {void} */
function restore() {
  const [visit] = performance.getEntriesByType("navigation");
  const isBack = visit instanceof PerformanceNavigationTiming && visit.type !== "navigate";
  const [form, kept] = [document.querySelector("main > form.editor[method=post]"), sessionStorage.getItem(DRAFT)];
  if (!isBack || !kept || !(form instanceof HTMLFormElement)) return forget();
  const draft = new URLSearchParams(kept);
  for (const field of form.querySelectorAll("input, textarea, select")) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement || field instanceof HTMLSelectElement)) continue;
    if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = draft.has(`was:${field.name}`) ? draft.has(field.name) : field.checked;
    else field.value = draft.get(field.name) ?? field.value;
  }
  form.setAttribute("data-typed", "");
}

restore();
document.addEventListener("input", (event) => {
  if (event.target instanceof Element) event.target.closest("form")?.setAttribute("data-typed", "");
  keep();
});
document.addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("a.cancel")) forget();
});
window.addEventListener("beforeunload", (event) => {
  if (typedForm()) event.preventDefault();
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.getAttribute("aria-busy") === "true") return;
  form.setAttribute("aria-busy", "true");
  form.setAttribute("data-typed", "");
  send(form, event.submitter)
    .catch(() => tell(form, "The viewer does not answer. Send it again in a moment: it will be saved only once.", "failure"))
    .finally(() => form.removeAttribute("aria-busy"));
});
