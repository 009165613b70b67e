import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";

function find(variable, names) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const found = process.env[variable] ?? onPath.find(existsSync);
  if (!found) throw new Error(`Install ${names[0]}, or set ${variable} to the program.`);
  return found;
}

export function launch() {
  return chromium.launch({ executablePath: find("CHROMIUM", ["chromium"]), args: ["--disable-background-networking"] });
}

/** Playwright drives only its own build of Firefox. */
export function launchFirefox() {
  return puppeteer.launch({ browser: "firefox", executablePath: find("FIREFOX", ["firefox-esr", "firefox"]) });
}

/** The function opens a page, and fails the test on any dialog but the warning on leaving, script error, policy breach or outside request. */
export function opener(browser) {
  return async (t, url, options = {}) => {
    const page = await browser().newPage(options);
    const faults = [];
    page.setDefaultTimeout(30_000);
    page.on("dialog", (dialog) => (dialog.type() === "beforeunload" ? dialog.accept() : (faults.push("dialog"), dialog.dismiss())));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
    t.after(async () => {
      await page.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(url);
    return page;
  };
}
