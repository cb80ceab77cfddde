import { Failure, type Issue } from "../../base/failure.ts";
import { canonicalJson, isRecord, own, textOf } from "../../base/json.ts";
import { nearest } from "../../base/nearest.ts";
import { matches } from "../../base/pattern.ts";
import type { Body, Schema, SchemaTable } from "../../catalog/operation.ts";
import { branchesOf, typesOf } from "../../catalog/schema-view.ts";
import type { Relaxable } from "../../config/requests.ts";
import { type Checked, distance } from "./checked.ts";
import { coerce } from "./coerce.ts";
import { checkFile } from "./files.ts";
import {
  hasType,
  isAmong,
  isNullOrEmpty,
  notAmong,
  type Problem,
  scalarProblems,
  shown,
  sizeProblems,
  typeOf,
} from "./scalars.ts";

/** The schemas that all apply to one value, and those among them whose choice of branch is still to be made. */
interface Applied {
  all: Schema[];
  choices: Schema[];
  seen: Set<string>;
}

const MAX_STEPS = 400_000;
const MAX_LEVELS = 150;
const NONE_APPLIED: Applied = { all: [], choices: [], seen: new Set() };

/** Whether a schema brings no other schema to bear on the same value, as most do not. */
const standsAlone = (schema: Schema) =>
  schema.$ref === undefined && !(schema.allOf || schema.anyOf || schema.oneOf || schema.if || schema.discriminator);

/**
 * Checks values against the catalog's schemas. Unlike a JSON Schema validator, it coerces values where that is
 * unambiguous, refuses fields that no applicable schema declares, and reports only the closest branch of a union.
 */
export class Checker {
  readonly #schemas: SchemaTable;
  readonly #relaxed: readonly Relaxable[];
  readonly #omitsBlanks: boolean;
  readonly #standIns: object;
  #steps = 0;
  #level = 0;
  #kind: Body["kind"] | undefined;
  /** Set while a condition such as `if` or `not` is tried, where only plain JSON Schema rules count. */
  #literal = false;

  /**
   * With `omitBlanks`, a declared field that holds a `null` or `""` which its schema does not admit is removed. A text
   * that is a key of `standIns` fits any schema, because its real value is checked later.
   */
  constructor(schemas: SchemaTable, relaxed: readonly Relaxable[] = [], { omitBlanks = false, standIns = {} } = {}) {
    this.#omitsBlanks = omitBlanks;
    this.#standIns = standIns;
    this.#schemas = schemas;
    this.#relaxed = relaxed;
  }

  /** Pass `kind` when the value is a request body: it decides how file fields are sent. */
  check(schema: Schema, value: unknown, path: string, kind?: Body["kind"]): Checked {
    this.#kind = kind;
    return this.#visit([schema], value, path);
  }

  #fits(schema: Schema, value: unknown): boolean {
    const before = this.#literal;
    this.#literal = true;
    const { issues } = this.#visit([schema], value, "");
    this.#literal = before;
    return issues.length === 0;
  }

  #apply(to: Applied, schemas: Schema[], value: unknown): Applied {
    if (to === NONE_APPLIED && schemas.every(standsAlone)) return { ...NONE_APPLIED, all: schemas };
    const applied = { all: [...to.all], choices: [...to.choices], seen: new Set(to.seen) };
    const queue = [...schemas];
    for (const schema of queue) {
      const { $ref, allOf = [], discriminator, oneOf, anyOf } = schema;
      applied.all.push(schema);
      if ($ref !== undefined && !applied.seen.has($ref) && applied.seen.add($ref))
        queue.push(own(this.#schemas, $ref) ?? {});
      queue.push(...allOf);
      if (schema.if) queue.push((this.#fits(schema.if, value) ? schema.then : schema.else) ?? {});
      if (discriminator && isRecord(value) && Object.hasOwn(value, discriminator.propertyName)) {
        const { propertyName, mapping } = discriminator;
        const chosen = own(mapping, textOf(value[propertyName]));
        queue.push(
          chosen
            ? { $ref: chosen, properties: { [propertyName]: {} } }
            : { properties: { [propertyName]: { enum: Object.keys(mapping) } }, additionalProperties: true },
        );
      } else applied.choices.push(...(oneOf ? [{ oneOf }] : []), ...(anyOf ? [{ anyOf }] : []));
    }
    return applied;
  }

  #visit(schemas: Schema[], value: unknown, path: string, given = NONE_APPLIED): Checked {
    if (typeof value === "string" && Object.hasOwn(this.#standIns, value)) return { value, issues: [], coercions: 0 };
    if (++this.#steps > MAX_STEPS || ++this.#level > MAX_LEVELS)
      throw new Failure(
        "too_large",
        "Nothing was sent: these arguments take too long to check. Send less in one call.",
      );
    const applied = this.#apply(given, schemas, value);
    const [choice, ...choices] = applied.choices;
    const checked = choice
      ? this.#chooseBranch(choice, { ...applied, choices }, value, path)
      : this.#checkValue(applied.all, value, path, schemas, given);
    this.#level--;
    return checked;
  }

  #chooseBranch(choice: Schema, rest: Applied, value: unknown, path: string): Checked {
    const branches = branchesOf(choice);
    // Branches that only list required fields are how documents say "this or that, not both".
    const exclusive = choice.oneOf?.every((branch) =>
      Object.keys(branch).every((key) => key === "required" || key === "description"),
    );
    if (exclusive && branches.filter((branch) => this.#fits(branch, value)).length > 1)
      return {
        value,
        coercions: 0,
        issues: [{ path, code: "oneOf", expected: { onlyOneOf: branches.map(({ required }) => required) } }],
      };
    const tried: Checked[] = [];
    for (const branch of branches) {
      const checked = this.#visit([branch], value, path, rest);
      if (checked.issues.length === 0 && checked.coercions === 0) return checked;
      tried.push(checked);
    }
    const incomplete = ({ issues }: Checked) => issues.length > 0 && issues.every(({ code }) => code === "undeclared");
    const together = choice.anyOf ? branches.filter((_, at) => incomplete(tried[at] as Checked)) : [];
    if (together.length > 1) tried.push(this.#visit(together, value, path, rest));
    const [best = { value, issues: [], coercions: 0 }] = tried.toSorted(
      (a, b) => distance(a, path) - distance(b, path) || a.coercions - b.coercions,
    );
    const firstIssues = tried.map(({ issues: [first] }) => (first?.path === path ? first : undefined));
    const [{ code } = { code: "" }] = best.issues;
    if (best.issues[0]?.path !== path || (code !== "type" && code !== "enum")) return best;
    const expected = [...new Set(firstIssues.flatMap((issue) => (issue?.code === code ? issue.expected : [])))];
    return { ...best, issues: [{ ...best.issues[0], expected }] };
  }

  #checkValue(all: Schema[], given: unknown, path: string, schemas: Schema[], before: Applied): Checked {
    const file = checkFile(all, given, path, this.#kind);
    if (file) return file;
    const value = this.#literal ? given : coerce(all, given);
    // Text that was unwrapped may now select a subtype.
    if (value !== given && typeof value === "object" && typeOf(value) === "object")
      return { ...this.#visit(schemas, value, path, before), coercions: 1 };
    const wrong = all.find((schema) => schema.type && !hasType(value, typesOf(schema)));
    if (wrong && !this.#relaxed.includes("type"))
      return { value, coercions: 0, issues: [{ path, code: "type", expected: wrong.type, got: typeOf(value) }] };
    const inner = isRecord(value)
      ? this.#object(all, value, path)
      : Array.isArray(value)
        ? this.#array(all, value, path)
        : { value, issues: [], coercions: 0 };
    const problems: Problem[] = [];
    for (const schema of all) problems.push(...this.#problems(schema, inner.value));
    return {
      value: inner.value,
      coercions: inner.coercions + Number(value !== given),
      issues: [...this.#issues(problems, path), ...inner.issues],
    };
  }

  #issues(problems: Problem[], path: string): Issue[] {
    if (problems.length === 0) return [];
    const distinct = new Map(
      problems.filter(({ kind }) => !this.#relaxed.includes(kind)).map(({ kind: _, ...issue }) => [issue.code, issue]),
    );
    return [...distinct.values()].map((issue) => ({ path, ...issue }));
  }

  #problems(schema: Schema, value: unknown): Problem[] {
    const problems = scalarProblems(schema, value);
    const allowed = "const" in schema ? [schema.const] : schema.enum;
    if (allowed && !isAmong(allowed, value)) problems.push(notAmong(allowed, value));
    if (schema.not && this.#fits(schema.not, value))
      problems.push({ kind: "enum", code: "not", expected: { not: schema.not }, got: shown(value) });
    if (isRecord(value))
      problems.push(...sizeProblems(Object.keys(value).length, ["minProperties", "maxProperties"], schema));
    if (!Array.isArray(value)) return problems;
    const { uniqueItems, contains } = schema;
    if (uniqueItems && new Set(value.map(canonicalJson)).size < value.length)
      problems.push({ kind: "bounds", code: "uniqueItems", expected: "no item twice" });
    if (contains && !value.some((item) => this.#fits(contains, item)))
      problems.push({ kind: "bounds", code: "contains", expected: contains });
    return [...problems, ...sizeProblems(value.length, ["minItems", "maxItems"], schema)];
  }

  #array(all: Schema[], items: unknown[], path: string): Checked {
    const checked = items.map((item, at) =>
      this.#visit(
        all.flatMap((schema) => schema.prefixItems?.[at] ?? schema.items ?? []),
        item,
        `${path}[${at}]`,
      ),
    );
    return {
      value: checked.map(({ value }) => value),
      issues: checked.flatMap(({ issues }) => issues),
      coercions: checked.reduce((sum, { coercions }) => sum + coercions, 0),
    };
  }

  #object(all: Schema[], object: Record<string, unknown>, path: string): Checked {
    const at = (name: string) => (path ? `${path}.${name}` : name);
    const declaredAs = (name: string) => all.flatMap(({ properties }) => own(properties, name) ?? []);
    const closed = all.some(
      ({ properties, patternProperties, additionalProperties }) =>
        additionalProperties === false ||
        (!this.#literal && Object.keys(properties ?? patternProperties ?? {}).length > 0),
    );
    const open = !closed || all.some(({ additionalProperties }) => additionalProperties);
    const required = new Set(
      all.flatMap((schema) => [
        ...(schema.required ?? []),
        ...Object.keys(object).flatMap((name) => own(schema.dependentRequired, name) ?? []),
      ]),
    );
    const issues: Issue[] = [];
    let coercions = 0;
    const entries = Object.entries(object).flatMap(([name, item]) => {
      const patterned = all.flatMap(({ patternProperties = {} }) =>
        Object.entries(patternProperties).flatMap(([pattern, schema]) => (matches(pattern, name) ? [schema] : [])),
      );
      const declared = [...declaredAs(name), ...patterned];
      const extra = all.flatMap(({ additionalProperties }) =>
        isRecord(additionalProperties) ? [additionalProperties as Schema] : [],
      );
      const checked = this.#visit(declared.length > 0 ? declared : extra, item, at(name));
      const isReadOnly = declared.some(({ readOnly }) => readOnly);
      const isAdmitted = checked.issues.length === 0 && (!isReadOnly || this.#relaxed.includes("readOnly"));
      if (this.#omitsBlanks && !this.#literal && isNullOrEmpty(item) && !isAdmitted) {
        coercions++;
        return [];
      }
      if (isReadOnly)
        issues.push(
          ...this.#issues(
            [{ kind: "readOnly", code: "readOnly", expected: "no value: the upstream sets this field" }],
            at(name),
          ),
        );
      if (declared.length === 0 && !open && !required.has(name))
        issues.push(...this.#issues([this.#undeclared(all, name)], at(name)));
      if (all.some(({ propertyNames }) => propertyNames && !this.#fits(propertyNames, name)))
        issues.push({ path: at(name), code: "propertyNames" });
      for (const issue of checked.issues) issues.push(issue);
      coercions += checked.coercions;
      return [[name, checked.value]];
    });
    for (const name of required) {
      const declared = declaredAs(name);
      if (!Object.hasOwn(object, name) && !declared.some(({ readOnly }) => readOnly))
        issues.push(
          ...this.#issues(
            [{ kind: "required", code: "required", expected: declared[0]?.enum ?? declared[0]?.type }],
            at(name),
          ),
        );
    }
    return { value: Object.fromEntries(entries), issues, coercions };
  }

  #undeclared(all: Schema[], name: string): Problem {
    const names = [
      ...new Set(
        all.flatMap(({ properties = {} }) =>
          Object.keys(properties).filter((key) => !properties[key]?.readOnly && !properties[key]?.supplied),
        ),
      ),
    ];
    this.#steps += names.length;
    const near = nearest(name, names);
    return {
      kind: "undeclared",
      code: "undeclared",
      nearest: near,
      expected: near || names.length > 30 ? undefined : names,
    };
  }
}
