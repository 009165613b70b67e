// The viewer in a real browser.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch, opener } from "./browser.js";
import { call, connect, demo, stdio, view } from "./server.js";

const HOSTILE = "<img src=x onerror=alert(1)> [click](javascript:alert(1)) ![far](https://example.invalid/a.png) **bold**";

let browser, master, masters, players;
const open = opener(() => browser);

before(async () => {
  const save = demo();
  master = await connect(stdio(save));
  const changes = [
    { action: "create", kind: "character", name: "<script>", description: HOSTILE, status: "</title><script>alert(1)</script>", locationRef: "@The Ferry House" },
    { action: "create", kind: "item", name: "W".repeat(300), holderRef: "@<script>" },
    { action: "link", entityRef: "@<script>", toRef: "@Wren", relation: '"><script>alert(1)</script>' },
  ];
  await call(master, "apply_world_changes", { changes, summary: HOSTILE });
  [masters, players] = await Promise.all([view(save), view(save, "--player")]);
  browser = await launch();
});

after(() => Promise.all([browser?.close(), master?.close(), masters?.stop(), players?.stop()]));

test("an entity named <script> is text", async (t) => {
  const page = await open(t, `${masters.url}worlds/1/characters`);
  await page.getByRole("link", { name: "<script>", exact: true }).click();
  assert.equal(await page.locator("h1").innerText(), "<script>");
  assert.equal(await page.title(), "<script> · The Lantern Ferry");
  assert.equal(await page.locator("main :is(script, img, a[href^=javascript])").count(), 0);
  assert.equal(await page.locator("main strong").first().innerText(), "bold");
  assert.match(await page.locator(".graph").textContent(), /"><script>.*Wren/);
});

test("a write shows without a reload, and a secret one only to the game master", async (t) => {
  const [his, theirs] = await Promise.all([masters, players].map(({ url }) => open(t, `${url}worlds/1/timeline`)));
  await call(master, "apply_world_changes", { summary: "A heron landed.", gmSummary: "It is a spy." });
  await his.locator("li", { hasText: "It is a spy." }).getByText("secret").waitFor();
  await theirs.getByText("A heron landed.").waitFor();
  assert.doesNotMatch(await theirs.content(), /spy/);
});

test("the keyboard is enough to search and follow a hit", async (t) => {
  const page = await open(t, `${players.url}worlds/1`);
  await page.keyboard.press("/");
  await page.keyboard.type("ferrywomen");
  await Promise.all([page.waitForURL(/search/), page.keyboard.press("Enter")]);
  for (const key of ["Tab", "Enter", "Tab"]) await page.keyboard.press(key);
  await Promise.all([page.waitForURL(/entities/), page.keyboard.press("Enter")]);
  assert.equal(await page.locator("h1").innerText(), "Odalys Finch");
});

test("it follows the system's light or dark", async (t) => {
  for (const colorScheme of ["light", "dark"]) {
    const page = await open(t, players.url, { colorScheme });
    const [red] = (await page.evaluate("getComputedStyle(document.body).backgroundColor")).match(/\d+/);
    assert.equal(red > 128 ? "light" : "dark", colorScheme);
  }
});
