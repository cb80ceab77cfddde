import { join } from "node:path";
import { Command } from "commander";
import { zipSync } from "fflate";
import { utf8 } from "../../base/bytes.ts";
import { skillFiles } from "../../compile/discovery/skill.ts";
import type { Skill } from "../../discovery/skill/offer.ts";
import { buildProject } from "../build-project.ts";
import { writeGenerated, writeOutputFile } from "../generated-folder.ts";
import { configOption, example, serverOption } from "../options.ts";
import { chooseServer } from "../project-gateway.ts";

// A fixed time makes the same skill give the same archive, byte for byte.
const ZIP_TIME = new Date(2000, 0);

function zipOf({ name, files }: Skill): Uint8Array {
  const entries = Object.entries(files).map(([path, text]) => [`${name}/${path}`, utf8(text)]);
  return zipSync(Object.fromEntries(entries), { mtime: ZIP_TIME });
}

export const command = new Command("skill")
  .description("write a server's Agent Skill, as a folder or a zip")
  .addOption(configOption())
  .addOption(serverOption())
  .option("-o, --out <folder>", "the folder to write the skill in", "skills")
  .option("--zip", "write NAME.zip instead of the folder NAME")
  .addHelpText("after", example("monban skill --out .claude/skills", "monban skill --server stock --zip"))
  .action(async (options: { config: string; server?: string; out: string; zip?: boolean }) => {
    const built = await buildProject(options.config);
    const skill = await skillFiles(built, chooseServer(built.manifest, options.server).name);
    const target = join(options.out, options.zip ? `${skill.name}.zip` : skill.name);
    if (options.zip) writeOutputFile(target, zipOf(skill));
    else writeGenerated(target, skill.files);
    console.log(target);
  });
