import type { Numeric } from "../base/json.ts";
import type { LookUp } from "../config/common.ts";
import type { ParameterRule } from "../config/requests.ts";
import type { Settings } from "../config/settings.ts";

/**
 * JSON Schema 2020-12, minimized. `nullable` has become a `null` type (and enum value), a `$ref` is a key of the
 * shard's schema table, and a discriminator's mapping is complete.
 */
export interface Schema {
  $ref?: string;
  type?: SchemaType | SchemaType[];
  /** Set only beside a description. A title without one becomes the description. */
  title?: string;
  description?: string;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  example?: unknown;
  /** `binary` marks a file's bytes and `byte` a file as base64, whichever notation the document used. */
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: Numeric;
  maximum?: Numeric;
  exclusiveMinimum?: Numeric;
  exclusiveMaximum?: Numeric;
  multipleOf?: number;
  items?: Schema;
  prefixItems?: Schema[];
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  contains?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  patternProperties?: Record<string, Schema>;
  propertyNames?: Schema;
  minProperties?: number;
  maxProperties?: number;
  dependentRequired?: Record<string, string[]>;
  allOf?: Schema[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
  discriminator?: { propertyName: string; mapping: Record<string, string> };
  readOnly?: true;
  /** The gateway sets or omits this field itself, so the agent cannot pass it. */
  supplied?: true;
  deprecated?: true;
}

export type SchemaType = "string" | "number" | "integer" | "boolean" | "object" | "array" | "null";
export type SchemaTable = Record<string, Schema>;

export type Style =
  | "simple"
  | "label"
  | "matrix"
  | "form"
  | "spaceDelimited"
  | "pipeDelimited"
  | "tabDelimited"
  | "deepObject"
  | "cookie";

export interface Parameter {
  name: string;
  in: "path" | "query" | "header" | "cookie";
  required?: true;
  description?: string;
  deprecated?: true;
  schema: Schema;
  /** `style` and `explode` are left out where they are the default for `in`. */
  style?: Style;
  explode?: boolean;
  allowReserved?: true;
  /** Set for a `content` parameter, whose value is written in this media type. */
  mediaType?: string;
  /** The gateway sets or omits this parameter itself, so the agent cannot pass it. */
  supplied?: true;
}

/** Names and types only: `"string"`, `[item]` or `{ field: … }`. */
export type Shape = string | Shape[] | { [field: string]: Shape };

export interface Encoding {
  contentType?: string;
  style?: Style;
  explode?: boolean;
  allowReserved?: true;
}

/** The one media type that we send, of those that the operation accepts. */
export interface Body {
  kind: "json" | "form" | "multipart" | "text" | "binary";
  mediaType: string;
  required?: true;
  description?: string;
  schema: Schema;
  encoding?: Record<string, Encoding>;
}

/** How to call the tool of another MCP server that an operation stands for. */
export interface McpTool {
  name: string;
  /** The version that the server chose when its tools were pinned. */
  protocolVersion: string;
  /** The keys of the arguments that are repeated in `Mcp-Param-NAME` headers, by NAME. */
  headerArguments?: Record<string, string[]>;
}

/** The reads that give the name of the record which an id refers to. */
export interface NameSource {
  /** Set where the reads belong to another service. */
  service?: string;
  list?: LookUp;
  /** The id fills the last value in its path. */
  read?: LookUp;
  /** JMESPath for a row's id and for a record's name. */
  id: string;
  name: string;
}

export interface Operation {
  mcp?: McpTool;
  /** A tool name from configuration. */
  name?: string;
  description?: string;
  /** Set only where the operation's base URL differs from the service's. */
  baseUrl?: string;
  parameters: Parameter[];
  body?: Body;
  /** The media types of its 2xx replies, the preferred one first. */
  produces: string[];
  /** The shape of the first 2xx JSON reply: names and types to a limited depth, never used to refuse anything. */
  reply?: Shape;
  /** The lower-case names of the headers that its 2xx replies declare. */
  replyHeaders?: string[];
  /** The configured `parameters` rules, by place (a location in the request, such as `query.limit`). */
  rules?: Record<string, ParameterRule>;
  /** The places in its request that hold the tenant's id. */
  tenantPlaces?: string[];
  /** A write that has no argument of its own to name its tenant. */
  takesTenant?: true;
  /** Of a write: where its approval page finds names, by the field that holds the id. */
  nameSources?: Record<string, NameSource>;

  /** The matching entries of `operations`, with detected paging. They override the service's at run time. */
  settings?: Settings;
}
