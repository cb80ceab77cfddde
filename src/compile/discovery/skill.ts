import { own, parseJson } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { isOffered, type OperationRef } from "../../catalog/discovery.ts";
import { type BlobKey, toolOf } from "../../catalog/format.ts";
import { covers } from "../../catalog/selector.ts";
import type { Skill } from "../../discovery/skill/offer.ts";
import { writeSkill } from "../../discovery/skill/skill.ts";
import type { Compiled } from "../compile.ts";

/** A server's Agent Skill, covering all that the server offers to anyone. */
export async function skillFiles({ compilation, manifest, blobs }: Compiled, serverName = "default"): Promise<Skill> {
  const server = own(manifest.servers, serverName);
  if (!server) {
    const known = Object.keys(manifest.servers).join(", ");
    throw new UserError(`There is no server named ${serverName}. Give --server one of: ${known}.`);
  }
  const load = <T>(key?: BlobKey<T>) => (key ? (parseJson(blobs.get(key) ?? "") as T) : undefined);
  function allows([service, routeIndex]: OperationRef): boolean {
    const route = compilation.services[service]?.operations[routeIndex]?.route;
    return (
      route !== undefined &&
      !!server?.services.includes(service) &&
      covers(server, service, route) &&
      route.writes !== "deny" &&
      !(server.readOnly && route.writes)
    );
  }
  const services = server.services
    .flatMap((name) => compilation.services[name] ?? [])
    .map(({ entry, tags, operations }) => {
      const signatures = load(manifest.discovery.signatures[entry.name]) ?? [];
      const all = operations.map(({ route }, routeIndex) => ({
        route,
        signature: signatures[routeIndex] ?? "",
        tool: toolOf(server, route),
      }));
      return { entry, tags, operations: all.filter((_, routeIndex) => allows([entry.name, routeIndex])) };
    })
    .filter(({ operations }) => operations.length > 0);
  const names = services.map(({ entry }) => entry.name);
  const texts = load(manifest.discovery.recipes?.texts);
  const recipes = (load(manifest.discovery.recipes?.list) ?? [])
    .filter((recipe) => isOffered(recipe, names, allows))
    .map(({ name, title }) => ({ name, title, text: own(texts, name) ?? "" }));
  return writeSkill({ server, services, recipes });
}
