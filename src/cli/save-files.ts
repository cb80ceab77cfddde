import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import { parse as parseDisposition } from "content-disposition";
import { UserError } from "../base/user-error.ts";

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** A path in `folder` that no file has yet, so that an earlier download is never overwritten. */
function unusedPath(folder: string, fileName: string): string {
  // The name comes from a script, and may hold what some system reads as part of a path.
  const { name, ext } = parse(fileName.replace(/[/\\:*?"<>|\p{C}]/gu, "_"));
  let path = join(folder, `${name}${ext}`);
  for (let copy = 2; existsSync(path); copy++) path = join(folder, `${name} (${copy})${ext}`);
  return path;
}

/** Downloads each of the gateway's own file links in a script's return value, and returns the files' paths. */
export async function saveFiles(data: unknown, origin: string, folder: string): Promise<string[]> {
  const links = textsIn(data).filter((text) => URL.parse(text)?.href.startsWith(`${origin}/files/`));
  const paths: string[] = [];
  for (const link of new Set(links)) {
    try {
      const response = await fetch(link, { redirect: "error" });
      if (!response.ok) throw new Error(`the gateway answered ${response.status}`);
      const bytes = Buffer.from(await response.arrayBuffer());
      const { filename = "file.csv" } = parseDisposition(response.headers.get("content-disposition") ?? "").parameters;
      mkdirSync(folder, { recursive: true });
      const path = unusedPath(folder, filename);
      writeFileSync(path, bytes, { flag: "wx" });
      paths.push(path);
    } catch (error) {
      throw new UserError(`A file could not be saved in ${folder}: ${(error as Error).message}. Run the script again.`);
    }
  }
  return paths;
}
