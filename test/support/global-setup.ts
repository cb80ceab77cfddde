import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Makes the folder that holds this run's temporary projects, and removes it at the end. */
export default function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), "monban-tests-"));
  project.provide("projectsFolder", folder);
  return () => rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
