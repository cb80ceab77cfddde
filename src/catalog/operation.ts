import type { Settings } from "../config/settings.ts";

/**
 * JSON Schema 2020-12, minimized. `nullable` has become a `null` type (and enum value), a `$ref` is a key of the
 * shard's schema table, and a discriminator's mapping is complete.
 */
export interface Schema {
  $ref?: string;
  type?: SchemaType | SchemaType[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  example?: unknown;
  /** `binary` marks a file's bytes and `byte` a file as base64, however the document spelt them. */
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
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
}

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

export interface Operation {
  /** A tool name from configuration. */
  name?: string;
  description?: string;
  /** Where it differs from the service's. */
  baseUrl?: string;
  parameters: Parameter[];
  body?: Body;
  /** The media types of its 2xx replies, the preferred one first. */
  produces: string[];
  /** The shape of the first 2xx JSON reply: names and types to a limited depth, never used to refuse anything. */
  reply?: Schema;
  /** The lower-case names of the headers declared on its 2xx replies. */
  replyHeaders?: string[];
  /** From the matching entries of `operations`, with detected paging; laid over the service's at run time. */
  settings?: Settings;
}
