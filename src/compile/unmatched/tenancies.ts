import type { Compilation } from "../compilation.ts";
import { NameChecker, type OperationsByService, selected } from "./checker.ts";
import { plainPathOf } from "./expression-names.ts";
import { findFields } from "./reply-fields.ts";

export function checkTenancies(compilation: Compilation, byService: OperationsByService): void {
  const { tenants, services } = compilation.config;
  for (const [name, tenancy] of Object.entries(tenants)) {
    const users = Object.keys(services).filter((service) => services[service]?.tenancy === name);
    const check = new NameChecker(
      compilation,
      ["tenants", name],
      users.flatMap((service) => byService[service] ?? []),
    );
    if (users.length === 0)
      check.warn([], `no service uses it, so it guards nothing. Set \`tenancy: ${name}\` on a service.`);
    // A service that is left out may be the one that has a place or a field.
    if (users.every((service) => byService[service])) {
      for (const [index, place] of tenancy.in.entries()) check.place(["in", index], place);
      check.replyExpression(["reply"], tenancy.reply);
    }
    for (const [index, source] of tenancy.list.entries()) {
      const path = ["tenants", name, "list", index];
      const reads = selected(byService[source.service], source.operation);
      const checkRead = new NameChecker(compilation, path, reads);
      for (const place of Object.keys(source.bind)) checkRead.place(["bind", place], place);
      checkRead.replyExpression(["rows"], source.rows);
      const rowsPath = source.rows === "@" ? [] : plainPathOf(source.rows);
      const rows = rowsPath
        ? findFields(
            reads.flatMap(({ replies }) => replies),
            rowsPath,
          ).schemas
        : [];
      const checkRow = new NameChecker(compilation, path, reads, rows);
      checkRow.replyExpression(["id"], source.id);
      // A tenant needs no label, so the default may find nothing.
      if (source.label !== "name") checkRow.replyExpression(["label"], source.label);
    }
  }
}
