import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { zipSync } from "fflate";
import { utf8 } from "../../base/bytes.ts";
import { UserError } from "../../base/user-error.ts";
import type { Skill } from "../../catalog/skill/offer.ts";
import { skillFiles } from "../../compile/discovery/skill.ts";
import { buildProject } from "../build-project.ts";
import { configOption, example, serverOption } from "../options.ts";

/** Lists the files of the last run, so that the next replaces those and nothing of the user's. */
const RECORD = ".monban-skill";
const SKILL_FILE = /^(SKILL|(references|recipes)\/[\w-]+)\.md$/;
// The same skill gives the same archive.
const ZIP_TIME = new Date(2000, 0);

function writeFolder(folder: string, { files }: Skill): void {
  const record = join(folder, RECORD);
  const ours = existsSync(record)
    ? readFileSync(record, "utf8")
        .split("\n")
        .filter((path) => SKILL_FILE.test(path))
    : [];
  const theirs = Object.keys(files).find((path) => !ours.includes(path) && existsSync(join(folder, path)));
  if (theirs) throw new UserError(`${join(folder, theirs)} was not written by monban. Move it, or give another --out.`);
  mkdirSync(folder, { recursive: true });
  for (const path of ours) rmSync(join(folder, path), { force: true });
  writeFileSync(record, Object.keys(files).join("\n"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

function writeZip(file: string, { name, files }: Skill): void {
  const entries = Object.entries(files).map(([path, text]) => [`${name}/${path}`, utf8(text)]);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, zipSync(Object.fromEntries(entries), { mtime: ZIP_TIME }));
}

export const command = new Command("skill")
  .description("write a server's Agent Skill, as a folder or a zip")
  .addOption(configOption())
  .addOption(serverOption())
  .option("-o, --out <folder>", "where to put it", "skills")
  .option("--zip", "write NAME.zip instead of the folder NAME")
  .addHelpText("after", example("monban skill --out .claude/skills", "monban skill --server stock --zip"))
  .action(async (options: { config: string; server?: string; out: string; zip?: boolean }) => {
    const skill = await skillFiles(await buildProject(options.config), options.server);
    const target = join(options.out, options.zip ? `${skill.name}.zip` : skill.name);
    try {
      (options.zip ? writeZip : writeFolder)(target, skill);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw code ? new UserError(`Cannot write ${target} (${code}). Give another --out.`) : error;
    }
    console.log(target);
  });
