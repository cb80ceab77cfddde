import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createProject } from "./project.ts";

/** Makes the folder that holds this run's temporary projects, and removes it at the end. */
export default async function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), "monban-tests-"));
  project.provide("projectsFolder", folder);
  // One build fills the caches of the bundle and of Node, which each worker would otherwise fill at the same time.
  await createProject({ "monban.yaml": { extends: ["kokkai"] } }, folder).spawnMonban(["build"]);
  return () => rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
