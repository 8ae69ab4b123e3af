// Makes this platform's binary the package's command, which saves each hook the start of a shell.
// It must run before npm links the command: on Windows, the link that npm makes for the stand-in
// would hand the binary to `sh`.

import { copyFileSync, existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(import.meta.url);
const platform = `${process.platform}-${process.arch}`;
const name = `@retry-breaker/${platform}`;
const file = process.platform === "win32" ? "retry-breaker.exe" : "retry-breaker";

/** @type {{ bin: { "retry-breaker": string }, optionalDependencies: Record<string, string> }} */
const manifest = require("./package.json");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`retry-breaker: ${message}`);
  process.exit(1);
}

if (!(name in manifest.optionalDependencies)) {
  fail(`there is no binary for ${platform}: build it from source, with cargo`);
}
const binary = require.resolve
  .paths(name)
  ?.map((folder) => join(folder, name, file))
  .find(existsSync);
if (binary === undefined) {
  fail(`${name}, which holds the binary, is missing: install with optional dependencies`);
}
const command = new URL(manifest.bin["retry-breaker"], import.meta.url);
// The stand-in can be a hard link into a package manager's store, which must not be written to.
rmSync(command);
copyFileSync(binary, command);
