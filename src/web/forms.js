// @ts-check
// Sends a form without leaving its page, so that a lost connection cannot take what was typed with it.
"use strict";

const SEND_TIMEOUT_MS = 45000;

/** @param {HTMLFormElement} form @param {string} message @returns {void} */
function complain(form, message) {
  const note = form.querySelector(".failure") ?? form.appendChild(document.createElement("p"));
  note.className = "failure";
  note.setAttribute("role", "alert");
  note.textContent = `${message} What you typed is still here.`;
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button @returns {Promise<void>} */
async function send(form, button) {
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  if (button instanceof HTMLButtonElement && button.name) body.set(button.name, button.value);
  const abort = new AbortController();
  setTimeout(() => abort.abort(), SEND_TIMEOUT_MS);
  const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body, signal: abort.signal });
  if (response.redirected) return location.assign(response.url);
  const text = await response.text();
  const main = new DOMParser().parseFromString(text, "text/html").querySelector("main");
  if (!main?.querySelector(".alert")) return complain(form, `Nothing was saved. ${main?.querySelector("p")?.textContent ?? text}`);
  document.querySelector("main")?.replaceChildren(...main.childNodes);
  const alert = document.querySelector(".alert");
  if (alert instanceof HTMLElement) alert.focus();
}

document.addEventListener("input", (event) => {
  if (event.target instanceof Element) event.target.closest("form")?.setAttribute("data-typed", "");
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.getAttribute("aria-busy") === "true") return;
  form.setAttribute("aria-busy", "true");
  form.setAttribute("data-typed", "");
  send(form, event.submitter)
    .catch(() => complain(form, "The viewer does not answer. Send it again in a moment: it will be saved only once."))
    .finally(() => form.removeAttribute("aria-busy"));
});
