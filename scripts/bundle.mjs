#!/usr/bin/env node
// Packs the `dist` build for this platform as an MCP bundle, and prints its path: bundle.mjs
import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MCPB = "npx --yes @anthropic-ai/mcpb@2.1.2";
const ROOT = join(import.meta.dirname, "..");

/** @typedef {{name: string, version: string, description: string, license: string, keywords: string[]}} Crate */

/** @param {Crate} crate @param {string} program @returns {object} */
function manifest({ name, version, description, license, keywords }, program) {
  const env = { RPG_WORLDSTATE_DB: "${user_config.save}", RPG_WORLDSTATE_EMBEDDINGS: "${user_config.embeddings}" };
  const save = { type: "string", title: "Save", description: "A folder, or a SQLite save of the Node server. Leave it empty for the usual place.", default: "" };
  const embeddings = { type: "string", title: "Recall by meaning", description: "auto downloads a model of 134 MB from Hugging Face, once, and runs it on this machine. on uses one only if it is installed, and off never.", default: "on" };
  const path = `\${__dirname}/${program}`;
  // Claude Desktop has unpacked bundles without the run bit.
  const start = process.platform === "win32" ? { command: path, args: [] } : { command: "/bin/sh", args: ["-c", '[ -x "$0" ] || chmod +x "$0"; exec "$0"', path] };
  return {
    manifest_version: "0.3",
    name,
    version,
    description,
    license,
    keywords,
    author: { name: `The ${name} contributors` },
    server: { type: "binary", entry_point: program, mcp_config: { ...start, env } },
    user_config: { save, embeddings },
    tools_generated: true,
    prompts_generated: true,
    compatibility: { platforms: [process.platform] },
  };
}

execFileSync("cargo", ["build", "--profile=dist", "--locked"], { cwd: ROOT, stdio: "inherit" });
/** @type {{packages: Crate[], target_directory: string}} */
const metadata = JSON.parse(execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"], { cwd: ROOT, encoding: "utf8" }));
const [crate, target] = [metadata.packages[0], metadata.target_directory];
const program = crate.name + (process.platform === "win32" ? ".exe" : "");

const stage = join(target, "bundle");
rmSync(stage, { recursive: true, force: true });
mkdirSync(stage);
copyFileSync(join(target, "dist", program), join(stage, program));
copyFileSync(join(ROOT, "LICENSE"), join(stage, "LICENSE"));
writeFileSync(join(stage, "manifest.json"), JSON.stringify(manifest(crate, program), null, 2));

// Windows runs npx through a shell, so no path is passed to it.
for (const command of ["validate manifest.json", "pack . ../bundle.mcpb"]) {
  execSync(`${MCPB} ${command}`, { cwd: stage, stdio: ["ignore", process.stderr, "inherit"] });
}
const bundle = join(target, `${crate.name}-${crate.version}-${process.platform}-${process.arch}.mcpb`);
renameSync(join(target, "bundle.mcpb"), bundle);
console.log(bundle);
