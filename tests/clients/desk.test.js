// The game master's desk and the players' seats.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch, opener } from "./browser.js";
import { call, connect, demo, stdio, view } from "./server.js";

let browser, master, desk;
const open = opener(() => browser);
const entity = async (ref) => (await call(master, "get_entity", { ref, includeSecrets: true })).entity;
const change = (...changes) => call(master, "apply_world_changes", { changes });

before(async () => {
  const save = demo();
  [master, desk, browser] = await Promise.all([connect(stdio(save)), view(save), launch()]);
});

after(() => Promise.all([browser?.close(), master?.close(), desk?.stop()]));

async function editor(t, name, options) {
  const page = await open(t, `${desk.url}worlds/1/entities/${(await entity(name)).id}`, options);
  await page.locator(".actions").getByRole("link", { name: "Edit" }).click();
  await page.getByRole("heading", { name: `Edit ${name}` }).waitFor();
  return page;
}

test("an edit by keyboard on a phone is saved, undone and redone", async (t) => {
  const page = await editor(t, "Wren", { viewport: { width: 390, height: 700 } });
  const { status } = await entity("Wren");
  await page.getByLabel("Status", { exact: true }).fill("seasick");
  await page.keyboard.press("Enter");
  await page.getByRole("status").getByText("Saved.").waitFor();
  assert.equal((await entity("Wren")).status, "seasick");
  await page.getByRole("link", { name: "Desk", exact: true }).click();
  await page.getByRole("button", { name: /^Undo/ }).click();
  await page.getByText("Undone:").first().waitFor();
  assert.equal((await entity("Wren")).status, status);
  await page.getByRole("button", { name: /^Redo/ }).click();
  await page.getByText("The world is at revision").waitFor();
  assert.equal((await entity("Wren")).status, "seasick");
});

test("a form outlives a live update, and is not saved over a tool call", async (t) => {
  const page = await editor(t, "Wren");
  await page.getByLabel("Description").fill("Typed at the desk.");
  await change({ action: "update", entityRef: "@Wren", description: "Written by the model.", status: "dry" });
  for (let poll = 0; poll < 2; poll++) await page.waitForResponse(page.url());
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("alert").getByText("changed while you were editing").waitFor();
  assert.equal(await page.locator(".clash").count(), 1);
  assert.equal(await page.getByLabel("Description").inputValue(), "Written by the model.\nTyped at the desk.");
  assert.equal((await entity("Wren")).description, "Written by the model.");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("status").getByText("Saved.").waitFor();
  const { description, status } = await entity("Wren");
  assert.deepEqual([description, status], ["Written by the model.\nTyped at the desk.", "dry"]);
});

test("a lost answer and a double click keep the form and save it once", async (t) => {
  const page = await open(t, `${desk.url}worlds/1/desk/new?kind=item`);
  await page.getByLabel("Name", { exact: true }).fill("Brass key");
  await page.route("**/desk/new*", async (route) => {
    if (route.request().method() !== "POST") return route.continue();
    await route.fetch({ maxRedirects: 0 });
    return route.abort();
  });
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByText("What you typed is still here.").waitFor();
  await page.unrouteAll();
  await page.getByRole("button", { name: "Save" }).dblclick();
  await page.getByRole("heading", { name: "Brass key" }).waitFor();
  assert.equal((await call(master, "search_entities", { name: "Brass key" })).length, 1);
});

test("two seats each see their own secret, and both see a roll", async (t) => {
  const names = ["Wren", "Odalys Finch"];
  await change(...names.map((name, at) => ({ action: "create", kind: "note", name: `Whisper ${at}`, secret: true, knownBy: [`@${name}`] })));
  const seats = [];
  for (const name of names) {
    const page = await open(t, `${desk.url}worlds/1/desk/invites`);
    await page.getByLabel("Character").fill(name);
    await page.getByRole("button", { name: "Make the invite" }).click();
    await page.getByRole("img", { name: /QR/ }).waitFor();
    await page.goto(await page.locator("a.invite").innerText());
    assert.equal(await page.locator("h1").innerText(), name);
    seats.push(page);
  }
  for (const [at, seat] of seats.entries()) {
    await seat.locator("li", { hasText: `Whisper ${at}` }).getByText("a secret you know").waitFor();
    assert.ok(!(await seat.content()).includes(`Whisper ${1 - at}`));
  }
  await seats[0].getByLabel("What for").fill("the locked chest");
  await seats[0].getByRole("button", { name: "Roll for the table" }).click();
  await seats[1].locator(".dice").getByText(/Wren.*the locked chest/).waitFor();
});
