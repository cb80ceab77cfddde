import { schemaOfPlace } from "../../catalog/places.ts";
import type { Compilation } from "../compilation.ts";
import { didYouMean, NameChecker, type OperationsByService, selected } from "./checker.ts";
import { plainPathOf } from "./expression-names.ts";

export function checkNarrowTools(compilation: Compilation, byService: OperationsByService): void {
  for (const [name, tool] of Object.entries(compilation.config.narrowTools)) {
    const [target] = selected(byService[tool.service], tool.operation);
    if (!target) continue;
    const check = new NameChecker(compilation, ["narrowTools", name], [target]);
    // A place outside the body that the operation lacks has already failed the build.
    for (const place of Object.keys(tool.bind)) if (place.startsWith("body.")) check.place(["bind", place], place);
    if (Array.isArray(tool.output))
      for (const [index, field] of tool.output.entries()) check.field(["output", index], field);
    else check.replyExpression(["output"], tool.output);
    check.replyExpression(["check"], tool.check);

    const names = Object.keys(tool.arguments);
    const bindings = Object.entries(tool.bind).filter(
      (entry): entry is [string, string] => typeof entry[1] === "string",
    );
    for (const [place, expression] of bindings) {
      const [argument] = plainPathOf(expression) ?? [];
      if (argument && !names.includes(argument))
        check.warn(
          ["bind", place],
          `the tool has no argument "${argument}". ${didYouMean(argument, names)} A constant is written { const: VALUE }.`,
        );
    }
    const readsAllArguments =
      bindings.some(([, expression]) => expression.includes("@")) ||
      /\$arguments\b/.test(`${tool.output} ${tool.check}`);
    const isSentByName = (argument: string) =>
      target.operation.parameters.some((parameter) => parameter.name === argument) ||
      schemaOfPlace(target.operation, target.schemas, `body.${argument}`);
    for (const argument of readsAllArguments ? [] : names)
      if (!isSentByName(argument) && !bindings.some(([, expression]) => expression.includes(argument)))
        check.warn(
          ["arguments", argument],
          "the operation has no parameter or field of this name and `bind` does not use it, so it is never sent. Rename or bind it.",
        );
  }
}
