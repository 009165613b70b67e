// A page stays current, or says that it is not.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch, opener } from "./browser.js";
import { call, connect, demo, listen, stdio, view } from "./server.js";

let browser, save, master, masters;
const open = opener(() => browser);
const write = (batch) => call(master, "apply_world_changes", batch);

before(async () => {
  save = demo();
  [master, masters, browser] = await Promise.all([connect(stdio(save)), view(save), launch()]);
});

after(() => Promise.all([browser?.close(), master?.close(), masters?.stop()]));

test("a page warns while its viewer is suspended, and catches up", async (t) => {
  const viewer = await view(save, "--player");
  t.after(() => (viewer.signal("SIGCONT"), viewer.stop()));
  const page = await open(t, `${viewer.url}worlds/1/timeline`);
  viewer.signal("SIGSTOP");
  await page.getByText("may be out of date").waitFor();
  viewer.signal("SIGCONT");
  await write({ summary: "The tide turned." });
  await page.getByText("The tide turned.").waitFor();
  assert.equal(await page.locator("#offline").innerText(), "");
});

test("a page finds a restarted viewer again", async (t) => {
  const first = await listen(save, ["view"]);
  const page = await open(t, `${first.url}worlds/1/timeline`);
  await first.stop();
  await page.getByText("may be out of date").waitFor();
  const second = await listen(save, ["view"]);
  t.after(second.stop);
  await write({ summary: "A bell rang twice." });
  await page.getByText("A bell rang twice.").waitFor();
});

test("an update keeps the selection and the paragraph being read", async (t) => {
  for (let step = 0; step < 25; step++) await write({ summary: `Milestone ${step} passed.` });
  const page = await open(t, `${masters.url}worlds/1/timeline`, { viewport: { width: 390, height: 600 } });
  const read = page.getByText("Milestone 8 passed.");
  await read.scrollIntoViewIfNeeded();
  await read.selectText();
  const top = (await read.boundingBox()).y;
  await write({ summary: "A long tale follows. ".repeat(40) });
  await page.getByText("A long tale follows.").waitFor();
  assert.ok(Math.abs((await read.boundingBox()).y - top) < 2);
  assert.equal((await page.evaluate("getSelection().toString()")).trim(), "Milestone 8 passed.");
});

test("after a rewind, the tab no longer names what is secret again", async (t) => {
  await write({ changes: [{ action: "create", kind: "character", name: "Veiled Queen", secret: true }] });
  await write({ changes: [{ action: "update", entityRef: "@Veiled Queen", secret: false }] });
  const { id } = (await call(master, "get_entity", { ref: "Veiled Queen" })).entity;
  const viewer = await view(save, "--player");
  t.after(viewer.stop);
  const page = await open(t, `${viewer.url}worlds/1/entities/${id}`);
  assert.match(await page.title(), /Veiled Queen/);
  await call(master, "rewind_world", { steps: 1 });
  await page.getByRole("heading", { name: "Not found" }).waitFor();
  assert.doesNotMatch(await page.content(), /Veiled/);
});
