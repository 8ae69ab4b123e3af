// Runs a command for which npm's registry is one on loopback, with only a folder's packages in it.
//
//   node packaging/npm/test-registry.mjs FOLDER COMMAND [ARGUMENT...]

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const [folder, command, ...args] = process.argv.slice(2);
if (folder === undefined || command === undefined) {
  throw new Error("usage: node packaging/npm/test-registry.mjs FOLDER COMMAND [ARGUMENT...]");
}

/** @type {Map<string, string | Buffer>} */
const pages = new Map();
const server = createServer((request, response) => {
  const page = pages.get(decodeURIComponent(request.url ?? ""));
  response.writeHead(page === undefined ? 404 : 200).end(page);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const registry = `http://127.0.0.1:${port}`;

for (const file of readdirSync(folder)) {
  const tarball = join(folder, file);
  /** @type {{ name: string, version: string }} */
  const manifest = JSON.parse(
    String(execFileSync("tar", ["-xOf", tarball, "package/package.json"])),
  );
  const { name, version } = manifest;
  const versions = { [version]: { ...manifest, dist: { tarball: `${registry}/${file}` } } };
  pages.set(`/${name}`, JSON.stringify({ name, versions, "dist-tags": { latest: version } }));
  pages.set(`/${file}`, readFileSync(tarball));
}

const env = { ...process.env, npm_config_registry: registry };
const [code] = await once(spawn(command, args, { env, stdio: "inherit" }), "exit");
process.exit(code ?? 1);
