import { mapValues } from "../../base/json.ts";
import { pathNames } from "../../catalog/match.ts";
import { schemaOfPlace } from "../../catalog/places.ts";
import { operationSettings } from "../../config/merge.ts";
import type { Compilation, CompiledService } from "../compilation.ts";
import { listOf, recordOf } from "../document/parse.ts";
import type { Bundle } from "../document/references.ts";
import { entriesOf } from "../operation/read.ts";
import { declaredReplies, replySchemaFinder, sourceFinder } from "../operation/reply-schemas.ts";
import { type CheckedOperation, didYouMean, type OperationsByService, warnAt } from "./checker.ts";
import { checkNarrowTools } from "./narrow-tools.ts";
import { checkServiceSettings } from "./service-settings.ts";
import { checkTenancies } from "./tenancies.ts";

function checkedOperations({ entry, operations, schemas }: CompiledService, bundle: Bundle): CheckedOperation[] {
  const repliesOf = replySchemaFinder(bundle);
  const sourceOf = sourceFinder(bundle);
  return operations.map((compiled) => ({
    ...compiled,
    schemas,
    settings: operationSettings(entry.settings, compiled.operation.settings),
    replies: repliesOf(compiled),
    allReplies: () => declaredReplies(bundle, sourceOf(compiled)),
  }));
}

function checkServerVariables(compilation: Compilation, name: string, bundle: Bundle): void {
  const written = Object.keys(compilation.config.services[name]?.serverVariables ?? {});
  if (written.length === 0) return;
  const holders = [bundle.root, ...entriesOf(bundle).entries.flatMap(({ item, source }) => [item, recordOf(source)])];
  const declared = holders.flatMap(({ servers }) =>
    listOf(servers).flatMap((server) => pathNames(String(recordOf(server).url))),
  );
  for (const variable of written.filter((each) => !declared.includes(each)))
    warnAt(
      compilation,
      ["services", name, "serverVariables", variable],
      `no server of the document has this variable. ${didYouMean(variable, declared)}`,
    );
}

function checkRoles(compilation: Compilation, byService: OperationsByService): void {
  const { roles, narrowTools, savedScripts } = compilation.config;
  for (const [name, role] of Object.entries(roles)) {
    if (role.services.length === 0 || role.services.some((service) => !byService[service])) continue;
    const operations = role.services.flatMap((service) => byService[service] ?? []);
    const tools = Object.values(narrowTools).filter(({ service }) => role.services.includes(service));
    const isDeclared = (argument: string) =>
      tools.some((tool) => argument in tool.arguments) ||
      Object.values(savedScripts).some(({ inputs }) => argument in inputs) ||
      operations.some(({ operation, schemas }) =>
        ["", "path.", "query.", "headers.", "cookies.", "body."].some((part) =>
          schemaOfPlace(operation, schemas, part + argument),
        ),
      );
    for (const argument of Object.keys(role.arguments).filter((each) => !isDeclared(each)))
      warnAt(
        compilation,
        ["roles", name, "arguments", argument],
        "no operation of this role's services has this argument, so it restricts nothing. Correct or remove it.",
      );
    const scopes = new Set(operations.flatMap(({ route }) => route.scopes?.flat() ?? []));
    for (const [index, scope] of (role.scopes ?? []).entries())
      if (scopes.size > 0 && !scopes.has(scope))
        warnAt(
          compilation,
          ["roles", name, "scopes", index],
          `no operation of this role's services asks for the scope "${scope}". ${didYouMean(scope, scopes)}`,
        );
  }
}

/** Warns of each setting that names a parameter, field or entry which does not exist, and so has no effect. */
export function warnOfUnmatchedSettings(compilation: Compilation, bundles: Record<string, Bundle>): void {
  const byService = mapValues(bundles, (bundle, name) =>
    checkedOperations(compilation.services[name] as CompiledService, bundle),
  );
  for (const { path, names } of compilation.unmatchedDrops)
    warnAt(compilation, path, `there is no such entry to drop. ${didYouMean(String(path.at(-1)), names)}`);
  for (const [name, bundle] of Object.entries(bundles)) {
    checkServiceSettings(compilation, name, byService[name] ?? []);
    checkServerVariables(compilation, name, bundle);
  }
  checkTenancies(compilation, byService);
  checkNarrowTools(compilation, byService);
  checkRoles(compilation, byService);
}
