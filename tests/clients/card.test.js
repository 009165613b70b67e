// The card of `show`, under the official host of MCP Apps.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";
import { build } from "esbuild";

import { launch, opener } from "./browser.js";
import { call, connect, demo, stdio } from "./server.js";

const HOST = `
  import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
  window.draw = async ({ html, result, hostContext }) => {
    const frame = document.body.appendChild(document.createElement("iframe"));
    frame.sandbox = "allow-scripts";
    const bridge = (window.bridge = new AppBridge(null, { name: "test", version: "1" }, {}, { hostContext }));
    bridge.onsizechange = ({ height }) => (window.height = height);
    bridge.oninitialized = () => bridge.sendToolInput({ arguments: {} }).then(() => bridge.sendToolResult(result));
    await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.srcdoc = html;
  };`;

let browser, master, host;
const open = opener(() => browser);

before(async () => {
  [master, browser] = await Promise.all([connect(stdio(demo())), launch()]);
  host = (await build({ stdin: { contents: HOST, resolveDir: import.meta.dirname }, bundle: true, write: false })).outputFiles[0].text;
  const hero = { attributes: [{ name: "hp", value: 7, max: 12 }], timers: [{ name: "poison", in: "1 hour" }], gmNotes: "hush" };
  const changes = [
    { action: "create", kind: "character", name: "Hero", description: "<img src=x onerror=alert(1)>", ...hero },
    { action: "create", kind: "item", name: "Rope", holderRef: "@Hero" },
    { action: "create", kind: "item", name: "hush ring", holderRef: "@Hero", secret: true },
    { action: "link", entityRef: "@Hero", toRef: "@Wren", relation: "trusts" },
  ];
  await call(master, "apply_world_changes", { changes, now: "day 20 09:00", scene: { title: "The jetty", summary: "Fog.", participants: ["@Hero"] } });
});

after(() => Promise.all([browser?.close(), master?.close()]));

async function show(t, args, hostContext = {}) {
  const tool = (await master.listTools()).tools.find(({ name }) => name === "show");
  const [{ text: html, mimeType }] = (await master.readResource({ uri: getToolUiResourceUri(tool) })).contents;
  const result = await master.callTool({ name: "show", arguments: { worldId: 1, ...args } });
  assert.equal(mimeType, "text/html;profile=mcp-app");
  assert.doesNotMatch(JSON.stringify(result), /hush/);
  const page = await open(t, "about:blank");
  await page.addScriptTag({ content: host });
  await page.evaluate((given) => globalThis.draw(given), { html, result, hostContext });
  return { page, card: page.frameLocator("iframe") };
}

test("an entity's card has its gauges, inventory, timers and links, as text", async (t) => {
  const { page, card } = await show(t, { ref: "Hero" });
  assert.equal(await card.getByRole("meter", { name: "hp" }).getAttribute("max"), "12");
  assert.match(await card.locator("main").innerText(), /7 of 12.*<img.*Rope.*poison, Day 20, 10:00.*Hero trusts Wren/s);
  await page.waitForFunction("window.height > 200");
});

test("the scene's card takes the host's theme, and follows it", async (t) => {
  const { page, card } = await show(t, {}, { theme: "dark", styles: { variables: { "--color-text-primary": "rgb(1, 2, 3)" } } });
  await card.getByRole("meter").waitFor();
  assert.match(await card.locator("main").innerText(), /The jetty.*Fog.*Hero.*poison/s);
  const style = (name) => card.locator("body").evaluate((body, own) => globalThis.getComputedStyle(body)[own], name);
  assert.deepEqual([await style("color"), await style("colorScheme")], ["rgb(1, 2, 3)", "dark"]);
  await page.evaluate("bridge.setHostContext({ theme: 'light' }), bridge.teardownResource({})");
  assert.equal(await style("colorScheme"), "light");
});

test("a refusal is shown as one", async (t) => {
  await (await show(t, { ref: "Nobody" })).card.getByText(/Nobody/).waitFor();
});

test("the scene's card has conditions, and whose turn it is", async (t) => {
  const conditions = [{ name: "prone" }, { name: "blessed", for: "3 rounds" }];
  const changes = [{ action: "update", entityRef: "@Hero", conditions }, { action: "update", entityRef: "@Hero", conditions: [{ name: "hush" }], offStage: true }];
  await call(master, "apply_world_changes", { changes, gmSummary: "hush", scene: { join: ["@Wren"], order: ["@Hero", "@Wren"] } });
  const { card } = await show(t, {});
  await card.getByText(/prone/).waitFor();
  assert.match(await card.locator("main").innerText(), /Round 1.*Hero.*blessed.*prone/s);
});
