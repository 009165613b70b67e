// What the pages tell, and how their text reads, in a real browser.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch, opener } from "./browser.js";
import { call, connect, demo, stdio, view } from "./server.js";

let browser, master, masters, players;
const open = opener(() => browser);
const write = (batch) => call(master, "apply_world_changes", batch);
const create = (kind, name, more = {}) => ({ action: "create", kind, name, ...more });
const pathOf = async (ref) => `entities/${(await call(master, "get_entity", { ref, includeSecrets: true })).entity.id}`;

/** The text of a page's main part, as it is laid out. */
async function read(t, viewer, path) {
  return (await open(t, `${viewer.url}worlds/1/${path}`)).locator("main").innerText();
}

function assertHas(text, parts) {
  assert.deepEqual(parts.filter((part) => !text.includes(part)), [], text);
}

before(async () => {
  const save = demo();
  [master, masters, players, browser] = await Promise.all([connect(stdio(save)), view(save), view(save, "--player"), launch()]);
  const attributes = [{ name: "hp", value: 9, min: 0, max: 12 }];
  const description = "She was born on a barge, and has never slept on land. ".repeat(8);
  const people = [create("character", "Ilse", { locationRef: "@Quay", attributes, description }), create("character", "Veiled Spy", { secret: true })];
  await write({ changes: [create("location", "Quay"), create("location", "Cellar"), create("item", "Sack"), ...people] });
});

after(() => Promise.all([browser?.close(), master?.close(), masters?.stop(), players?.stop()]));

test("the chronicle has an adventure's turns and checks, and its start is one click away", async (t) => {
  await call(master, "dungeon_master", { action: "I climb the mast", nextCheckDifficulty: 12 });
  const { encryptedData } = await call(master, "roll_d20");
  await call(master, "dungeon_master", { action: "I jump", previousNarrative: "Gulls scatter.", encryptedData });
  const page = await open(t, `${players.url}worlds/1/timeline`);
  assertHas(await page.locator("main").innerText(), ["I climb the mast", "Gulls scatter.", "Check: rolled"]);
  for (let step = 0; step < 60; step++) await write({ summary: `Milestone ${step} passed.` });
  await page.reload();
  assert.equal(await page.getByText("Knocking").count(), 0);
  await page.locator("a[href*='at=start']").first().click();
  await page.getByText("Knocking").first().waitFor();
});

test("a search finds recaps and scenes, marks the words, and tells of a corrected typo", async (t) => {
  const page = await open(t, `${players.url}worlds/1/search?q=deep+in+debt`);
  await page.locator("li", { hasText: "Recap:" }).locator("mark", { hasText: "debt" }).waitFor();
  assertHas(await read(t, players, "search?q=knockign"), ["“knockign” was read as “Knocking”", "Scene: Knocking"]);
});

test("an entity's page has the events that name it, and its history in words", async (t) => {
  await write({ summary: "A gull stole Ilse's bread." });
  const fall = { action: "update", entityRef: "@Ilse", append: "She limps.", locationRef: "@Cellar", attributes: [{ name: "hp", add: -5 }] };
  await write({ changes: [fall, { action: "update", entityRef: "@Sack", holderRef: "@Ilse" }], summary: "The stairs gave way." });
  const page = await open(t, `${masters.url}worlds/1/${await pathOf("Ilse")}`);
  await page.getByText("bread").first().waitFor();
  const latest = await page.locator("[id^=revision-]").first().textContent();
  assertHas(latest, ["The stairs gave way.", "Quay → Cellar", "She limps.", "Gained Sack."]);
  assert.ok(latest.split("barge").length <= 2, latest);
});

test("the front page tells what followed the recap and what is due, and the truth only to the game master", async (t) => {
  await call(master, "create_checkpoint", { title: "Night one", playerRecap: "They slept." });
  await write({ changes: [{ action: "update", entityRef: "@Ilse", timers: [{ name: "High tide", in: "1 hour" }] }], now: "day 40 08:00" });
  for (let step = 0; step < 7; step++) await write({ summary: `Bell ${step} rang.`, advance: "10 min" });
  await write({ changes: [{ action: "update", entityRef: "@Ilse", status: "drowned", offStage: true }] });
  assertHas(await read(t, masters, ""), ["They slept.", "Bell 0 rang.", "Bell 6 rang.", "09:10", "High tide"]);
  assert.match(await read(t, masters, await pathOf("Ilse")), /The truth\s+Players see[^]*drowned/i);
  assert.doesNotMatch(await read(t, players, await pathOf("Ilse")), /drowned/);
});

test("a name is a link, and to players a secret one is like any unknown name", async (t) => {
  await write({ changes: [create("note", "Rumour", { description: "Ilse met [[Veiled Spy]] in [[Lost City]]." })] });
  const path = `worlds/1/${await pathOf("Rumour")}`;
  const [his, theirs] = await Promise.all([masters, players].map(({ url }) => open(t, url + path)));
  assert.deepEqual(await his.locator(".prose a").allInnerTexts(), ["Ilse", "Veiled Spy"]);
  assert.match(await theirs.locator(".prose p").innerHTML(), /<\/a> met Veiled Spy in Lost City\.$/);
  await theirs.locator(".prose a").click();
  await theirs.getByRole("heading", { name: "Ilse", level: 1 }).waitFor();
});

test("text reads as it was typed", async (t) => {
  const description = "[Tom]: dead\n\n2*3 and 4*5\n\n- [x] rope\nThen they left.";
  await write({ changes: [create("note", "Tally", { description }), create("item", "剑", { description: `古 ${"剑".repeat(400)}` })] });
  const page = await open(t, `${players.url}worlds/1/${await pathOf("Tally")}`);
  assertHas(await page.locator(".prose").innerText(), ["[Tom]: dead", "2*3 and 4*5", "Then they left."]);
  assert.match(await page.locator(".prose li").innerText(), /^☑\s*rope$/);
  assertHas(await read(t, players, "items"), ["古 剑剑剑"]);
});

test("a page number that makes no sense keeps the search, and a crowded place starts with its places", async (t) => {
  const crowd = Array.from({ length: 60 }, (_, number) => create("character", `Docker ${number}`, { locationRef: "@Quay" }));
  const ending = create("note", "Ending", { pinned: true, gmNotes: "The butler did it." });
  await write({ changes: [...crowd, create("location", "Warehouse", { parentRef: "@Quay" }), ending] });
  assertHas(await read(t, players, "search?q=docker&page=99"), ["Page 2 of 2"]);
  assertHas(await read(t, players, "search?q=docker&page=x"), ["Page 1 of 2", "Docker"]);
  assertHas(await read(t, players, await pathOf("Quay")), ["Warehouse"]);
  assertHas(await read(t, masters, ""), ["The butler did it."]);
});
