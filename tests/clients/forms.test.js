// Forms lose nothing, and pages tell the truth. SHOTS in the environment names a folder for screenshots.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch, launchFirefox, opener } from "./browser.js";
import { call, connect, demo, stdio, view } from "./server.js";

const SIZES = { desktop: { width: 1200, height: 800 }, phone: { width: 390, height: 700 } };
let browser, master, desk, world;
const open = opener(() => browser);
const entity = async (ref) => (await call(master, "get_entity", { ref, includeSecrets: true })).entity;
const write = (batch) => call(master, "apply_world_changes", batch);
const change = (...changes) => write({ changes });
const save = (page) => page.getByRole("button", { name: "Save", exact: true }).click();
const saved = (page) => page.getByRole("status").getByText(/Saved/).waitFor();

async function person(name, fields = {}) {
  await change({ action: "create", kind: "character", name, description: "Rows.", attributes: [{ name: "hp", value: 9, min: 0, max: 12 }], ...fields });
  return (await entity(name)).id;
}

before(async () => {
  const folder = demo();
  [master, desk, browser] = await Promise.all([connect(stdio(folder)), view(folder), launch()]);
  world = `${desk.url}worlds/1/`;
});
after(() => Promise.all([browser?.close(), master?.close(), desk?.stop()]));

for (const [size, viewport] of Object.entries(SIZES)) {
  const visit = (t, path) => open(t, new URL(path, world).href, { viewport });
  const shoot = (page, name) => process.env.SHOTS && page.screenshot({ path: `${process.env.SHOTS}/${size}-${name}.png` });

  test(`${size}: Back brings the typing back, and a tool's text stays`, async (t) => {
    const name = `Back ${size}`;
    const page = await visit(t, `desk/entities/${await person(name)}`);
    let warnings = 0;
    page.on("dialog", () => warnings++);
    await page.getByLabel("Description").fill("Rows badly.");
    await page.getByLabel("hp", { exact: true }).fill("6 ");
    await page.getByRole("link", { name: "Chronicle" }).click();
    await page.getByRole("heading", { name: "Chronicle" }).waitFor();
    await change({ action: "update", entityRef: `@${name}`, append: "Sings.", secret: true });
    await page.goBack();
    await save(page);
    await page.getByText("changed while you were editing").waitFor();
    assert.equal(await page.locator(".clash").count(), 0);
    await shoot(page, "conflict");
    await save(page);
    await saved(page);
    const { description, attributes, secret } = await entity(name);
    assert.deepEqual([description, attributes.hp, secret, warnings], ["Rows badly.\n\nSings.", 6, 1, 1]);
  });

  test(`${size}: what is typed after a lost answer is not dropped`, async (t) => {
    const name = `Lost ${size}`;
    const page = await visit(t, `desk/entities/${await person(name)}`);
    await page.route("**/desk/entities/*", async (route) => (route.request().method() === "POST" ? (await route.fetch({ maxRedirects: 0 }), route.abort()) : route.continue()));
    await page.getByLabel("Description").fill("Rows. Limps.");
    await save(page);
    const box = await page.getByText("What you typed is still here.").boundingBox();
    assert.ok(box.y >= 0 && box.y + box.height <= viewport.height);
    await shoot(page, "lost");
    await page.unrouteAll();
    await page.getByLabel("Description").fill("Rows. Limps. Coughs.");
    await save(page);
    await page.getByText("changed while you were editing").waitFor();
    await save(page);
    await saved(page);
    assert.equal((await entity(name)).description, "Rows. Limps. Coughs.");
  });

  test(`${size}: a refusal stands beside its field, in a person's words`, async (t) => {
    const page = await visit(t, "desk/new");
    await page.getByLabel("Name", { exact: true }).fill(`New ${size}`);
    await page.getByLabel("Where").fill("Nowhere at all");
    await save(page);
    assert.equal(await page.locator(".field", { hasText: "Where" }).locator(".failure").innerText(), 'No location "Nowhere at all".');
    await shoot(page, "refusal");
  });

  test(`${size}: off-stage truth is marked, and rolls are folded`, async (t) => {
    const name = `Drowned ${size}`;
    const id = await person(name, { status: "Rowing", attributes: [{ name: "a very long name for what is only a small number", value: 1 }] });
    await write({ summary: `${name} rows out.` });
    await change({ action: "update", entityRef: `@${name}`, status: "Drowned", offStage: true, tell: ["@Wren"], attributes: [{ name: "a very long name for what is only a small number", value: 2 }] });
    for (let round = 0; round < 25; round++) await call(master, "roll_dice", { notation: "1d20", reason: `${name} swims` });
    const page = await visit(t, "characters");
    assert.match(await page.locator(`#entity-${id}`).innerText(), /off stage.*Drowned.*Players see: Rowing/s);
    await page.locator(`#entity-${id}`).scrollIntoViewIfNeeded();
    await shoot(page, "list");
    for (const path of ["", `entities/${id}`]) {
      await page.goto(world + path);
      await page.locator(".timeline").getByText("rows out.").first().waitFor();
      await page.getByText("25 rolls").first().waitFor();
    }
    await page.locator(".history").getByText("(told to Wren)").first().waitFor();
    await shoot(page, "sheet");
  });

  test(`${size}: a seat rolls again and again in its place`, async (t) => {
    const page = await visit(t, "desk/invites");
    await page.getByLabel("Character").fill("Wren");
    await page.getByRole("button", { name: "Make the invite" }).click();
    const link = await page.locator("a.invite").innerText();
    await page.goto(link);
    await page.getByLabel("Dice").fill("3d4");
    const button = page.getByRole("button", { name: "Roll for the table" });
    const count = async () => (await call(master, "get_recent_events", { query: "3d4" })).events.length;
    const earlier = await count();
    for (let time = 0; time < 2; time++) {
      await Promise.all([page.waitForResponse(/done=/), button.click()]);
      await page.locator("form:not([aria-busy]) .told").getByText("3d4").waitFor();
    }
    assert.deepEqual([await page.getByLabel("Dice").inputValue(), page.url(), await count()], ["3d4", link, earlier + 2]);
    await shoot(page, "seat");
  });

  test(`${size}: a world is started, given a checkpoint, and left and found again`, async (t) => {
    const page = await visit(t, desk.url);
    await page.getByRole("link", { name: "Start a world" }).click();
    await page.getByLabel("Name").fill(`Fen ${size}`);
    await page.getByRole("button", { name: "Start the world" }).click();
    await page.getByRole("heading", { name: `Fen ${size}` }).waitFor();
    const own = page.url().split("?")[0];
    for (const [path, title] of [["checkpoint", "Dawn"], ["scene", "Noon"]]) {
      await page.goto(`${own}/desk/${path}`);
      await page.getByLabel("Title").fill(title);
      await page.locator("textarea").first().fill("Fog.");
      await save(page);
      await page.locator("#notice").waitFor();
    }
    await page.goto(`${own}/desk/history`);
    await page.getByRole("button", { name: "Load: Dawn" }).click();
    await page.getByRole("button", { name: "Back to where you were" }).click();
    await page.getByText("The world is at revision 3").waitFor();
    await page.goto(`${own}/entities/1`);
    await page.getByRole("link", { name: "Now", exact: true }).click();
    await page.getByRole("heading", { name: "Noon" }).waitFor();
    await page.goto(`${world}desk/recall?text=the+ferry`);
    await shoot(page, "recall");
  });
}

test("Firefox: Back and a lost answer lose nothing", async (t) => {
  const firefox = await launchFirefox();
  t.after(() => firefox.close());
  const page = await firefox.newPage();
  page.on("dialog", (dialog) => dialog.accept().catch(() => {}));
  const shows = (text) => page.waitForFunction(`document.body?.textContent.includes(${JSON.stringify(text)})`);
  await page.goto(`${world}desk/entities/${await person("Fox")}`);
  await page.type("input[name=status]", "wet");
  await page.goto(`${world}timeline`);
  await change({ action: "update", entityRef: "@Fox", append: "Sings." });
  await page.evaluate("history.back()");
  await page.waitForFunction("document.querySelector('input[name=status]')?.value === 'wet'");
  await page.click(".buttons button");
  await shows("changed while you were editing");

  await page.evaluate("{ const real = fetch; fetch = (url, options) => (options.method ? ((fetch = real), real(url, options).then(() => Promise.reject())) : real(url, options)); }");
  await page.click(".buttons button");
  await shows("What you typed is still here.");
  await Promise.all([page.waitForNavigation(), page.click(".buttons button")]);
  const { description, status } = await entity("Fox");
  assert.deepEqual([description, status], ["Rows.\n\nSings.", "wet"]);
});
