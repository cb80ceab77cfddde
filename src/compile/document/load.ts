import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { UserError } from "../../base/user-error.ts";
import { isUrl } from "../config/load.ts";
import { DocumentChanged, MAX_DOCUMENT_BYTES } from "./downloads.ts";
import { applyOverlay } from "./overlay.ts";
import { parseData, recordOf } from "./parse.ts";
import { anchorReferences, Bundle } from "./references.ts";
import { copyWithOrigins } from "./source-lines.ts";

export interface Reader {
  download(url: string): Promise<Uint8Array>;
  /** Called for each file or URL that was read as a part of the document. */
  used(source: string, bytes: Uint8Array): void;
  warn(message: string): void;
}

const ROOT_NAMES = ["openapi", "swagger", "index", "api"].flatMap((stem) =>
  ["yaml", "yml", "json"].map((end) => `${stem}.${end}`),
);
const MAX_FILES = 5000;

function readFile(file: string): Uint8Array {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new UserError(`${file} does not exist, or is no file. Correct its path.`);
  if (stats.size > MAX_DOCUMENT_BYTES) throw new UserError(`${file} is over 64 MB. Split it, or leave parts out.`);
  return readFileSync(file);
}

function mainFileOf(source: string): string {
  if (isUrl(source) || !statSync(source, { throwIfNoEntry: false })?.isDirectory()) return source;
  const found = ROOT_NAMES.map((name) => join(source, name)).find(existsSync);
  if (!found) throw new UserError(`${source} holds no openapi.yaml or openapi.json. Name the main file.`);
  return found;
}

async function read(source: string, reader: Reader, check?: typeof checkVersion): Promise<unknown> {
  const bytes = isUrl(source) ? await reader.download(source) : readFile(source);
  const warnings: string[] = [];
  const data = parseData(bytes, source, (warning) => warnings.push(warning));
  check?.(data, source, warnings[0]);
  for (const warning of warnings) reader.warn(warning);
  reader.used(source, bytes);
  return data;
}

async function loadReferencedFiles(bundle: Bundle, reader: Reader): Promise<void> {
  const rootUrl = new URL(bundle.url);
  const wanted = anchorReferences(bundle.root, bundle.url, true);
  for (const url of wanted) {
    if (bundle.files.has(url)) continue;
    if (bundle.files.size > MAX_FILES) throw new UserError(`It refers to over ${MAX_FILES} files. Bundle it into one.`);
    const target = URL.parse(url);
    try {
      if (target?.protocol !== rootUrl.protocol || target.host !== rootUrl.host)
        throw new UserError("it leaves the document's own origin");
      const data = await read(isUrl(url) ? url : fileURLToPath(url), reader);
      bundle.files.set(url, { data });
      for (const more of anchorReferences(data, url, false)) wanted.add(more);
    } catch (error) {
      if (!(error instanceof UserError) || error instanceof DocumentChanged) throw error;
      bundle.files.set(url, { problem: error.message });
    }
  }
}

/** An overlay sees only the main file, so path items and operations are brought into it. */
function inlinePaths(bundle: Bundle): void {
  const inlined = (value: unknown) => {
    const followed = recordOf(value).$ref ? bundle.tryFollow(value) : {};
    return Object.keys(followed).length > 0 ? copyWithOrigins(followed) : value;
  };
  bundle.root.paths = inlined(bundle.root.paths);
  const paths = recordOf(bundle.root.paths);
  for (const path of Object.keys(paths)) {
    paths[path] = inlined(paths[path]);
    const item = recordOf(paths[path]);
    for (const key of Object.keys(item)) item[key] = inlined(item[key]);
  }
}

function checkVersion(data: unknown, source: string, yamlProblem: string | undefined): void {
  const { openapi, swagger } = recordOf(data);
  if (/^3(\.[0-2](\D|$)|$)/.test(String(openapi)) || /^2(\.0)?$/.test(String(swagger))) return;
  const found = openapi ?? swagger;
  const problem =
    found === undefined ? 'has no "openapi" or "swagger" key, so it is no OpenAPI document' : `is of version ${found}`;
  const cause = found === undefined && yamlProblem ? ` If it is one, see ${yamlProblem}` : "";
  throw new UserError(`${source} ${problem}. Give a Swagger 2.0 or OpenAPI 3.0 to 3.2 document.${cause}`);
}

export async function applyOverlays({ root }: Bundle, overlays: string[], reader: Reader): Promise<void> {
  for (const overlay of overlays) applyOverlay(root, await read(overlay, reader), overlay, reader.warn);
}

/** `source` and `overlays` are absolute paths or URLs. */
export async function loadDocument(source: string, overlays: string[], reader: Reader): Promise<Bundle> {
  const main = mainFileOf(source);
  const root = recordOf(await read(main, reader, checkVersion));
  const bundle = new Bundle(isUrl(main) ? new URL(main).href : pathToFileURL(main).href, root);
  await loadReferencedFiles(bundle, reader);
  inlinePaths(bundle);
  await applyOverlays(bundle, overlays, reader);
  if (overlays.length > 0) await loadReferencedFiles(bundle, reader);
  return bundle;
}
