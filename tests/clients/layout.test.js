// Every kind of page on a phone and on a desk, in Chromium and Firefox.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import axe from "axe-core";

import { launch, launchFirefox, opener } from "./browser.js";
import { call, connect, demo, stdio, view } from "./server.js";

const PHONE = { viewport: { width: 390, height: 700 } };
const TABLE = "| Weapon | Damage | Range | Weight | Cost |\n|-|-|-|-|-|\n| Longbow-of-the-north | 1d8+2 | 150/600 | two pounds | fifty gold |";
const RECAP = `${TABLE}\n\nThe letter read:\n\n    ${"Dear Wren, do not come back to the ferry. ".repeat(5)}`;
const READ = ["", "places", "characters", "items", "timeline", "timers", "search?q=ferry"];
const DESK = ["", "/new", "/world", "/scene", "/checkpoint", "/rows", "/clock", "/folders", "/doubts", "/history", "/recall", "/invites"].map((path) => `desk${path}`);

let browser, master, desk, world, hero;
const open = opener(() => browser);

before(async () => {
  const save = demo();
  master = await connect(stdio(save));
  const attributes = [{ name: "hp", value: 7, min: 0, max: 12 }, { name: "spells", value: "Light\nSleep" }];
  const changes = [
    { action: "create", kind: "character", name: "Hero", attributes, description: RECAP, timers: [{ name: "poison", in: "1 hour" }] },
    { action: "create", kind: "item", name: "W".repeat(300), holderRef: "@Hero" },
  ];
  for (let number = 0; number < 30; number++) {
    const name = `The Most Honourable Warden of the Eastern Marches and the Lesser Isles, number ${number}`;
    changes.push({ action: "create", kind: "character", name }, { action: "link", entityRef: "@Hero", toRef: `@${name}`, relation: "has sworn a long and binding oath to" });
  }
  await call(master, "apply_world_changes", { changes, now: "day 20 09:00", summary: "Hero came." });
  hero = `entities/${(await call(master, "get_entity", { ref: "Hero" })).entity.id}`;
  await call(master, "create_checkpoint", { title: "The letter", playerRecap: RECAP });
  [desk, browser] = await Promise.all([view(save), launch()]);
  world = `${desk.url}worlds/1/`;
});

after(() => Promise.all([browser?.close(), master?.close(), desk?.stop()]));

test("on a phone nothing is cut off, and controls are large enough to tap", async (t) => {
  const page = await open(t, world, { viewport: { width: 340, height: 700 } });
  for (const path of [...READ, ...DESK, hero, `desk/${hero}`]) {
    await page.goto(world + path);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 340, path);
    const clipped = await page.locator("main :is(pre, .prose, .graph a)").evaluateAll((all) => all.filter((own) => own.scrollWidth > own.clientWidth + 1).length);
    const controls = page.locator("header a, nav a, button, select, .action, .button, .name a, .tree a, .inside a, input:not([type=checkbox])").filter({ visible: true });
    const low = await controls.evaluateAll((all) => all.filter((own) => own.getBoundingClientRect().height < 24).map((own) => own.outerHTML));
    assert.deepEqual([clipped, low], [0, []], path);
  }
});

test("a sheet starts with its numbers, and its diagram can be read", async (t) => {
  const page = await open(t, world + hero, PHONE);
  for (const part of [page.getByRole("meter", { name: "hp" }), page.getByRole("heading", { name: "Carries" })]) {
    assert.ok((await part.boundingBox()).y < 2 * PHONE.viewport.height);
  }
  assert.equal(await page.locator("dd", { hasText: "Sleep" }).innerText(), "Light\nSleep");
  assert.equal(new Set(await page.locator(".graph a").allInnerTexts()).size, 12);
  assert.ok((await page.evaluate("parseFloat(getComputedStyle(document.querySelector('.graph a i')).fontSize)")) >= 12);
  await page.getByText("12 of 30 links").waitFor();
});

test("the chronicle is entered from a search hit, and the old query is replaced", async (t) => {
  const page = await open(t, `${world}search?q=bell`);
  await page.keyboard.press("/");
  await page.keyboard.type("dear wren");
  await page.keyboard.press("Enter");
  await page.locator("mark", { hasText: "Dear" }).first().waitFor();
  assert.equal(new URL(page.url()).searchParams.get("q"), "dear wren");
  await page.getByRole("link", { name: "Recap: The letter" }).click();
  await page.locator(".sought table").waitFor();
});

test("times are the reader's own", async (t) => {
  const timeZone = "Pacific/Pago_Pago";
  const time = (await open(t, world + hero, { timezoneId: timeZone, locale: "en-GB" })).locator("time").first();
  const own = new Intl.DateTimeFormat("en-GB", { timeStyle: "short", timeZone }).format(new Date(await time.getAttribute("datetime")));
  assert.ok((await time.innerText()).endsWith(own));
});

test("an accessibility checker finds nothing serious, light or dark", async (t) => {
  for (const options of [{ colorScheme: "light" }, { colorScheme: "dark", ...PHONE }]) {
    const page = await open(t, world, options);
    for (const path of [...READ, ...DESK, hero, `desk/${hero}`, "entities/8", "nowhere"]) {
      await page.goto(world + path);
      const { violations } = await page.evaluate(`${axe.source}; axe.run({ resultTypes: ["violations"], preload: false })`);
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], path);
    }
  }
});

test("Firefox shows the main pages, keeps them live and saves a form", async (t) => {
  const firefox = await launchFirefox();
  t.after(() => firefox.close());
  const page = await firefox.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  await page.setViewport(PHONE.viewport);
  for (const path of [...READ, "desk", hero]) {
    await page.goto(world + path);
    assert.ok(await page.evaluate("document.querySelector('h1') && document.documentElement.scrollWidth <= 390"), path);
  }
  await call(master, "apply_world_changes", { summary: "Hero sneezed." });
  await page.waitForFunction("document.body.textContent.includes('sneezed')");
  await page.goto(`${world}desk/${hero}`);
  await page.type("input[name=status]", "rested");
  await Promise.all([page.waitForNavigation(), page.keyboard.press("Enter")]);
  assert.equal((await call(master, "get_entity", { ref: "Hero" })).entity.status, "rested");
  assert.deepEqual(faults, []);
});
