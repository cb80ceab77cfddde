import { directory } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { EVERY_SERVICE } from "../../state/stores/pauses.ts";
import { RefusedChange, recordChange } from "./change.ts";

function checkService({ manifest }: Gateway, service: string, paused: string[] = []): void {
  const known = Object.keys(manifest.services);
  if (![EVERY_SERVICE, ...known, ...paused].includes(service))
    throw new RefusedChange({ reason: "unknown_service", name: service, known });
}

const pausedServices = async ({ env }: Gateway) => (await directory(env).pauses.list()).map(({ service }) => service);

const recordOf = (event: string, service: string) =>
  service === EVERY_SERVICE ? { event, subject: "every service" } : { event, subject: service, service };

/** Returns what is paused afterwards, as `resume` does. */
export async function pause(gateway: Gateway, service = EVERY_SERVICE): Promise<string[]> {
  checkService(gateway, service);
  if (await directory(gateway.env).pauses.pause(service))
    await recordChange(gateway, recordOf("writes_paused", service));
  return pausedServices(gateway);
}

export async function resume(gateway: Gateway, service = EVERY_SERVICE): Promise<string[]> {
  const paused = await pausedServices(gateway);
  checkService(gateway, service, paused);
  if (service !== EVERY_SERVICE && paused.includes(EVERY_SERVICE))
    throw new RefusedChange({ reason: "all_paused", name: service });
  if (await directory(gateway.env).pauses.resume(service))
    await recordChange(gateway, recordOf("writes_resumed", service));
  return pausedServices(gateway);
}
