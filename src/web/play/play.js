// @ts-check
// Keeps the page to play on at the end of its story, and never loses a message that was typed.
"use strict";

const NEAR_END_PX = 160;
const UNSENT = `unsent ${location.pathname}`;
const composer = /** @type {HTMLFormElement} */ (document.getElementById("composer"));
const message = /** @type {HTMLTextAreaElement} */ (composer.elements.namedItem("message"));
let followsStory = true;
/** The failed message that is back in the box already. */
let restored = message.value;

/** @returns {void} */
function follow() {
  if (followsStory) window.scrollTo(0, document.documentElement.scrollHeight);
}

/** @param {string} text @returns {void} */
function putBack(text) {
  if (!message.value.includes(text)) message.value = `${text}\n${message.value}`.trim();
  composer.setAttribute("data-typed", "");
}

/** A message that is neither under way nor in the story went with a restart of the server. @returns {void} */
function recover() {
  const failed = document.getElementById("failed")?.dataset.unsent ?? "";
  if (failed && failed !== restored) putBack(failed);
  restored = failed;
  const sent = sessionStorage.getItem(UNSENT);
  if (!sent || document.querySelector("[data-busy]")) return;
  if (![...document.querySelectorAll(".attempt .words")].some((words) => words.textContent === sent)) putBack(sent);
  sessionStorage.removeItem(UNSENT);
}

let justSent = "";
let sentAt = 0;

composer.addEventListener("submit", () => (justSent = message.value));
composer.addEventListener("sent", () => {
  message.value = message.value.replace(justSent, "").trimStart();
  sessionStorage.setItem(UNSENT, justSent.trim());
  sentAt = performance.now();
  followsStory = true;
  restored = "";
});
message.addEventListener("keydown", (event) => {
  // A phone's keyboard has no other way to make a new line.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  composer.requestSubmit();
});
window.addEventListener("scroll", () => {
  followsStory = document.documentElement.scrollHeight - window.scrollY - window.innerHeight < NEAR_END_PX;
});
document.addEventListener("shown", (event) => {
  // A page that was asked for before the message went cannot have it.
  if (event instanceof CustomEvent && event.detail.askedAt >= sentAt) recover();
  follow();
});

if (matchMedia("(max-width: 56rem)").matches) document.querySelector(".play details")?.removeAttribute("open");
recover();
follow();
