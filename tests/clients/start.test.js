// What `view` says when it starts, and what it shows of a save that it cannot use.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { launch, opener } from "./browser.js";
import { call, connect, demo, stdio, view } from "./server.js";

let browser;
const open = opener(() => browser);

before(async () => (browser = await launch()));
after(() => browser?.close());

test("open to the network, it prints an address that a phone can open, and a QR code", async (t) => {
  const own = Object.values(networkInterfaces()).flat().filter(({ family, internal, address }) => family === "IPv4" && !internal && !address.startsWith("169.254."));
  if (!own.length) return t.skip("this machine has no network address");
  const viewer = await view(demo(), "--player", "--host", "0.0.0.0");
  t.after(viewer.stop);
  assert.ok(own.some(({ address }) => address === new URL(viewer.url).hostname), viewer.url);
  await (await open(t, viewer.url)).getByRole("link", { name: "The Lantern Ferry" }).waitFor();
  assert.match(await viewer.stop(), /([█▀▄ ]{25,}\n){13,}/);
});

test("it warns if players can open every world", async (t) => {
  const save = demo();
  const master = await connect(stdio(save));
  t.after(() => master.close());
  await call(master, "fork_world", { name: "What if" });
  assert.match(await (await view(save, "--player")).stop(), /players can open all 2 worlds/);
  assert.doesNotMatch(await (await view(save, "--player", "--world", "1")).stop(), /players can open/);
});

test("an empty or damaged save is explained to each reader", async (t) => {
  const save = mkdtempSync(join(demo(), "empty-"));
  await (await connect(stdio(save))).close();
  const viewers = await Promise.all([view(save), view(save, "--player")]);
  t.after(() => Promise.all(viewers.map(({ stop }) => stop())));
  const read = () => Promise.all(viewers.map(async ({ url }) => (await open(t, url)).locator("main").innerText()));
  assert.deepEqual((await read()).map((text) => text.includes("Ask your game master")), [false, true]);
  writeFileSync(join(save, "other"), "not a save");
  renameSync(join(save, "other"), join(save, "save.redb"));
  assert.deepEqual((await read()).map((text) => text.includes("save.redb")), [true, false]);
});

test("no style needs the range queries that Safari before 16.4 ignores", () => {
  const queries = readFileSync(join(import.meta.dirname, "../../src/web/style.css"), "utf8").match(/@(media|container)[^{]*/g);
  assert.deepEqual(queries.filter((query) => /[<>]/.test(query)), []);
});
