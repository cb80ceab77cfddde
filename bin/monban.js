#!/usr/bin/env node
// Plain JavaScript, so that an old Node gets this line and no syntax error from a dependency.
const [major, minor] = process.versions.node.split(".").map(Number);
if (major > 22 || (major === 22 && minor >= 19)) {
  process.getBuiltinModule("node:module").enableCompileCache();
  await import("../dist/cli/main.js");
} else {
  console.error(`monban needs Node 22.19 or later and this is ${process.version}: install Node 24.`);
  process.exitCode = 1;
}
