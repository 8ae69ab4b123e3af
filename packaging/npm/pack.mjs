// Packs the npm packages: one with the binary for each platform, and the one that people install.
//
//   node packaging/npm/pack.mjs BINARIES OUT
//
// BINARIES holds the unpacked release archives: a folder `retry-breaker-TARGET` for each target.

import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** Rust's target, and Node's names for it. The Linux binaries are static, so any libc will do. */
const PLATFORMS = [
  { target: "x86_64-unknown-linux-musl", os: "linux", cpu: "x64" },
  { target: "aarch64-unknown-linux-musl", os: "linux", cpu: "arm64" },
  { target: "x86_64-apple-darwin", os: "darwin", cpu: "x64" },
  { target: "aarch64-apple-darwin", os: "darwin", cpu: "arm64" },
  { target: "x86_64-pc-windows-msvc", os: "win32", cpu: "x64" },
];

/** One name serves every platform, and Windows runs a program only under this ending. */
const COMMAND = "bin/retry-breaker.exe";

const here = fileURLToPath(new URL(".", import.meta.url));
const root = join(here, "..", "..");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`pack.mjs: ${message}`);
  process.exit(1);
}

/** @returns {{ version: string, description: string, license: string, keywords: string[] }} */
function readCrate() {
  const args = ["metadata", "--no-deps", "--format-version=1"];
  return JSON.parse(execFileSync("cargo", args, { cwd: root, encoding: "utf8" })).packages[0];
}

/**
 * @param {string} out
 * @param {Record<string, unknown>} manifest
 * @param {Record<string, string>} files Each one's source, by its name in the package.
 * @param {string} program The one of them that is run.
 * @returns {void}
 */
function pack(out, manifest, files, program) {
  const folder = join(out, "unpacked");
  rmSync(folder, { recursive: true, force: true });
  for (const [name, source] of Object.entries({ ...files, LICENSE: join(root, "LICENSE") })) {
    cpSync(source, join(folder, name), { dereference: true });
  }
  chmodSync(join(folder, program), 0o755);
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  const args = ["pack", "--loglevel=warn", "--pack-destination", resolve(out)];
  execFileSync("npm", args, { cwd: folder, stdio: "inherit" });
  rmSync(folder, { recursive: true });
}

const [binaries, out] = process.argv.slice(2);
if (binaries === undefined || out === undefined) {
  fail("usage: node packaging/npm/pack.mjs BINARIES OUT");
}
const platforms = PLATFORMS.map(({ target, os, cpu }) => {
  const file = os === "win32" ? "retry-breaker.exe" : "retry-breaker";
  const binary = join(binaries, `retry-breaker-${target}`, file);
  if (!existsSync(binary)) {
    fail(`${binary} is missing: unpack every target's archive into ${binaries}`);
  }
  return { name: `@retry-breaker/${os}-${cpu}`, os, cpu, file, binary };
});
const { version, description, license, keywords } = readCrate();
// Trusted publishing takes a package only from the repository that the package names.
const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: slug } = process.env;
const repository = server && slug ? { type: "git", url: `git+${server}/${slug}.git` } : undefined;

mkdirSync(out, { recursive: true });
for (const { name, os, cpu, file, binary } of platforms) {
  const manifest = {
    name,
    version,
    description: `The ${os}-${cpu} binary of retry-breaker`,
    license,
    repository,
    os: [os],
    cpu: [cpu],
  };
  pack(out, manifest, { [file]: binary }, file);
}
const manifest = {
  name: "retry-breaker",
  version,
  description,
  license,
  repository,
  keywords,
  bin: { "retry-breaker": COMMAND },
  scripts: { preinstall: "node preinstall.mjs" },
  optionalDependencies: Object.fromEntries(platforms.map(({ name }) => [name, version])),
};
const files = {
  [COMMAND]: join(here, "stand-in.sh"),
  "preinstall.mjs": join(here, "preinstall.mjs"),
  "README.md": join(root, "README.md"),
};
pack(out, manifest, files, COMMAND);
