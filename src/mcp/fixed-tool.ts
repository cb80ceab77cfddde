import { z } from "zod";
import type { RequestContext, Step } from "../audit/invocation.ts";
import { Failure, type Issue } from "../base/failure.ts";
import { nearest } from "../base/nearest.ts";
import type { Result } from "./result/envelope.ts";
import type { Annotations, Runnable, ToolDefinition, Toolset } from "./toolset.ts";

type Properties = Record<string, Record<string, unknown>>;

interface FixedToolOptions<Shape extends z.ZodRawShape> {
  name: string;
  title: string;
  description: string | ((context: RequestContext) => string);
  annotations: Annotations;
  input: Shape;
  /** Whether the server has this tool at all. */
  exists?(context: RequestContext): boolean;
  /** Whether this caller is shown it. An unlisted tool can still be called, so `run` must refuse for itself. */
  listed?(context: RequestContext): boolean;
  /** Adapts the listed arguments to this caller and server. Validation always uses `input`. */
  advertise?(context: RequestContext, properties: Properties): Properties;
  run(step: Step, args: z.output<z.ZodObject<Shape>>): Promise<Result> | Result;
}

export interface FixedTool extends Runnable {
  name: string;
  /** Every argument that the tool accepts, whoever calls it. The reference is written from this. */
  accepts: { properties: Properties; required?: string[] };
  exists(context: RequestContext): boolean;
  definition(context: RequestContext): ToolDefinition | undefined;
}

function refuseArguments(error: z.ZodError, known: string[]): never {
  const issues = error.issues.flatMap((issue): Issue[] =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => ({ path: key, code: "undeclared", expected: known, nearest: nearest(key, known) }))
      : [
          {
            path: issue.path.join("."),
            code: issue.code === "invalid_type" ? "type" : issue.code,
            expected: issue.message,
          },
        ],
  );
  const names = issues.map(({ path }) => path).join(", ");
  throw new Failure("schema_validation", `Nothing was sent. Correct these arguments and call again: ${names}.`, {
    issues,
  });
}

export function parseArguments<Schema extends z.ZodObject>(
  schema: Schema,
  args: Record<string, unknown>,
): z.output<Schema> {
  // Some clients write null for an argument that they leave out; only `body` can really be null.
  const given = Object.entries(args).filter(
    ([key, value]) => value !== null || key === "body" || !Object.hasOwn(schema.shape, key),
  );
  const parsed = schema.safeParse(Object.fromEntries(given));
  return parsed.success ? parsed.data : refuseArguments(parsed.error, Object.keys(schema.shape));
}

function propertiesOf(schema: z.ZodObject): { properties: Properties; required?: string[] } {
  const { properties = {}, required } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    // zod gives every integer the safe-integer bounds, which would only cost tokens.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return { properties: properties as Properties, required };
}

/** A tool whose arguments are known when monban is written. */
export function fixedTool<Shape extends z.ZodRawShape>(options: FixedToolOptions<Shape>): FixedTool {
  const { name, title, description, annotations, exists = () => true, listed = () => true } = options;
  const schema = z.strictObject(options.input);

  // Computed while the Worker starts, because start-up may use a second of CPU and a request only 10 ms.
  const advertised = propertiesOf(schema);
  // zod prepares a schema when it first parses with it.
  schema.safeParse({});
  return {
    name,
    accepts: advertised,
    exists,
    definition(context) {
      if (!exists(context) || !listed(context)) return undefined;

      const properties = options.advertise?.(context, advertised.properties) ?? advertised.properties;
      return {
        name,
        title,
        description: typeof description === "string" ? description : description(context),
        inputSchema: { type: "object", properties, ...(advertised.required && { required: advertised.required }) },
        annotations,
      };
    },
    run: async (step, args) => options.run(step, parseArguments(schema, args)),
  };
}

export function fixedToolset(tools: FixedTool[]): Toolset & { tools: FixedTool[] } {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  return {
    tools,
    list: (context) => tools.flatMap((tool) => tool.definition(context) ?? []),
    find(context, name) {
      const tool = byName.get(name);
      return tool?.exists(context) ? tool : undefined;
    },
  };
}

/** Some clients send every argument as text. */
export const flag = z.preprocess(
  (value) => (value === "true" || value === "false" ? value === "true" : value),
  z.boolean(),
);

/** Takes the gateway's own true-or-false arguments out of a tool's other arguments. */
export function takeSwitches(args: Record<string, unknown>, names: ("duplicate" | "merge")[]) {
  if (names.length === 0) return { switches: {}, rest: args };
  const schema = z.object(Object.fromEntries(names.map((name) => [name, flag.optional()])));
  const rest = Object.entries(args).filter(([key]) => !Object.hasOwn(schema.shape, key));
  return { switches: parseArguments(schema, args), rest: Object.fromEntries(rest) };
}
