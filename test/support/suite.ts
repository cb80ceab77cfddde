import { afterAll, beforeEach, inject } from "vitest";
import { DEMO_SECRETS } from "../../examples/inventory/oauth.ts";
import { startInventory } from "../../examples/inventory/service.ts";
import { demoConfig, startGateway } from "./gateway.ts";
import { createProject } from "./project.ts";
import { startUpstream } from "./upstream.ts";

// What a test file starts at its top level, and what ends with it.

export function untilEnd(resource) {
  afterAll(() => resource.stop());
  return resource;
}

export const serve = async (options) => untilEnd(await startGateway(options));

/** Each test finds it with its first answer and no requests. */
export async function upstreamServer(answer) {
  const upstream = untilEnd(await startUpstream(answer));
  const first = upstream.answer;
  beforeEach(() => {
    upstream.answer = first;
    upstream.requests.length = 0;
  });
  return upstream;
}

export async function serveDemo(more = {}) {
  const inventory = untilEnd(await startInventory());
  const config = { ...demoConfig(inventory), ...more };
  return { inventory, config, gateway: await serve({ config, secrets: DEMO_SECRETS }) };
}

/** A temporary folder of files. It may be made inside a test, so it is removed with the run's own folder. */
export const project = (files) => createProject(files, inject("projectsFolder"));
