import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { PACKAGE_ROOT } from "../../compile/package-root.ts";

// The name `monban` on the npm registry is another project's, so nothing that monban writes or prints may name it
// without saying where it comes from.

/** Where this copy of monban came from, as npm takes it: a git URL, a tarball or a folder. */
export function packageSource(): string {
  const installer = join(PACKAGE_ROOT, "..", "..", "package.json");
  const { dependencies, devDependencies } = existsSync(installer) ? JSON.parse(readFileSync(installer, "utf8")) : {};
  const source = String(dependencies?.monban ?? devDependencies?.monban);
  if (/^(git|https:)/.test(source)) return source;
  const path = source.startsWith("file:") ? resolve(installer, "..", source.slice("file:".length)) : PACKAGE_ROOT;
  return `file:${resolve(path)}`;
}

/** Whether a package.json depends on monban by a URL or a path. A version or a tag would be the registry's package. */
export const dependsOnOwnSource = (packageJson: string): boolean =>
  /"monban"\s*:\s*"(?!npm:)[^"\s]*[:/]/.test(packageJson);
