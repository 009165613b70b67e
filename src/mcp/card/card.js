// @ts-check
// Draws an answer of `show`, and speaks the little of MCP Apps that this takes. Stored text is only ever a text node.
"use strict";

/** @typedef {{name: string, at: string, in?: string, entity?: string}} Timer */
/** @typedef {{name: string, kind: string, role: string, status: string, description: string, active: number, secret: number,
 *   attributes?: Record<string, string | number>, bounds?: Record<string, {min?: number, max?: number}>, timers?: Timer[],
 *   conditions?: {name: string}[]}} Row */
/** @typedef {{relation: string, from: {name: string}, to: {name: string}, secret?: boolean}} Link */
/** @typedef {{entity: Row, now?: string, path: {name: string}[], contents: {name: string}[], links: Link[]}} EntityCard */
/** @typedef {{world: string, now?: string, present: Row[], timers: Timer[],
 *   scene: {title: string, summary: string, location_name?: string, time?: string,
 *     turn?: {round: number, now: string, order: string[]}} | null}} SceneCard */
/** @typedef {{theme?: string, styles?: {variables?: Record<string, string>}}} HostContext */

const OWN_KNOWLEDGE = "only you know";
const LISTED = 30;

/** @param {string} tag @param {(Node | string)[]} children @returns {HTMLElement} */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  made.dir = "auto";
  return made;
}

/** @param {unknown[]} parts @returns {HTMLElement} */
function aside(...parts) {
  return Object.assign(element("p", parts.filter(Boolean).join(" · ")), { className: "aside" });
}

/** @param {string} title @param {string[]} lines @returns {HTMLElement[]} */
function titledList(title, lines) {
  const shown = lines.length > LISTED ? [...lines.slice(0, LISTED), "and more"] : lines;
  return lines.length ? [element("h2", title), element("ul", ...shown.map((line) => element("li", line)))] : [];
}

/** @param {Timer} timer @returns {string} */
function deadline(timer) {
  return `${timer.entity ? `${timer.entity}: ` : ""}${timer.name}, ${timer.at}${timer.in ? ` (in ${timer.in})` : ""}`;
}

/** @param {Row} row @returns {HTMLElement} */
function numbers({ attributes = {}, bounds = {} }) {
  const list = element("dl");
  for (const [name, value] of Object.entries(attributes)) {
    const { min = 0, max } = bounds[name] ?? {};
    const shown = element("dd", typeof max === "number" ? `${value} of ${max}` : String(value));
    if (typeof max === "number" && typeof value === "number") {
      shown.append(Object.assign(document.createElement("meter"), { min, max, value, ariaLabel: name }));
    }
    list.append(element("dt", name), shown);
  }
  return list;
}

/** @param {Row} row @returns {unknown[]} */
function byline(row) {
  return [row.role, row.status, row.conditions?.map(({ name }) => name).join(", "), !row.active && "inactive", row.secret && OWN_KNOWLEDGE];
}

/** @param {EntityCard} card @returns {HTMLElement[]} */
function entityCard({ entity, now, path, contents, links }) {
  const sentences = links.map((link) => `${link.from.name} ${link.relation} ${link.to.name}${link.secret ? ` (${OWN_KNOWLEDGE})` : ""}`);
  return [
    element("h1", entity.name),
    aside(entity.kind, ...byline(entity), path.map(({ name }) => name).join(" › "), now),
    numbers(entity),
    element("p", entity.description),
    ...titledList(entity.kind === "location" ? "Here" : "Carries", contents.map(({ name }) => name)),
    ...titledList("Timers", (entity.timers ?? []).map(deadline)),
    ...titledList("Relationships", sentences),
  ];
}

/** @param {SceneCard} card @returns {HTMLElement[]} */
function sceneCard({ world, now, scene, present, timers }) {
  const turn = scene?.turn;
  return [
    element("h1", scene?.title ?? world),
    aside(scene?.location_name, now, scene?.time),
    element("p", scene?.summary ?? "No scene has been set yet."),
    ...titledList(`Round ${turn?.round}`, turn?.order.map((name) => (name === turn.now ? `${name} acts now` : name)) ?? []),
    ...present.map((row) => element("section", element("h2", row.name), aside(...byline(row)), numbers(row))),
    ...titledList("Timers", timers.map(deadline)),
  ];
}

/** @param {{isError?: boolean, content: {text: string}[], structuredContent?: EntityCard | SceneCard}} result @returns {HTMLElement[]} */
function drawing({ isError, content, structuredContent }) {
  if (isError) return [aside(content[0].text)];
  /** @type {EntityCard | SceneCard} */
  const card = structuredContent ?? JSON.parse(content[0].text);
  return "entity" in card ? entityCard(card) : sceneCard(card);
}

/** @param {HostContext} context @returns {void} */
function adoptTheme({ theme, styles }) {
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) style.setProperty(name, value);
}

/** @param {object} message @returns {void} */
function tellHost(message) {
  window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

window.addEventListener("message", ({ source, data }) => {
  if (source !== window.parent || data?.jsonrpc !== "2.0") return;
  if (data.id === "start" && data.result) {
    adoptTheme(data.result.hostContext ?? {});
    tellHost({ method: "ui/notifications/initialized", params: {} });
    const tellSize = () => tellHost({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.body.getBoundingClientRect().height) } });
    new ResizeObserver(tellSize).observe(document.body);
  } else if (data.method === "ui/notifications/tool-result") {
    document.querySelector("main")?.replaceChildren(...drawing(data.params));
  } else if (data.method === "ui/notifications/host-context-changed") {
    adoptTheme(data.params);
  } else if (data.method && "id" in data) {
    const isKnown = ["ping", "ui/resource-teardown"].includes(data.method);
    tellHost({ id: data.id, ...(isKnown ? { result: {} } : { error: { code: -32601, message: "Method not found" } }) });
  }
});

const appInfo = { name: "rpg-worldstate", version: "1" };
tellHost({ id: "start", method: "ui/initialize", params: { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" } });
