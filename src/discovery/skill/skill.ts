import { type ServerEntry, toolName } from "../../catalog/format.ts";
import { clip, estimateTokens, plainText } from "../../catalog/prose.ts";
import { serviceLabel, shortGuide } from "./guide.ts";
import { type Offer, type Skill, slug } from "./offer.ts";
import { writeReferences } from "./references.ts";
import { scriptGuidance } from "./scripts.ts";

// The limits of the Agent Skills specification, and of the strictest host's upload.
const MAX_FILES = 200;
const MAX_TOKENS = 5000;
const MAX_DESCRIPTION_LENGTH = 1024;
const RESERVED_IN_NAMES = /anthropic|claude/gi;

const MAX_RECIPE_TOKENS = 2000;
const MAX_INSTRUCTIONS_LENGTH = 1000;

/** A skill's name depends only on its server, so that every caller and the command line use the same one. */
export function skillName({ name, prefix, services }: ServerEntry): string {
  const subject = name !== "default" ? name : (prefix ?? (services.length === 1 ? services[0] : undefined));
  return slug((subject ?? "").replace(RESERVED_IN_NAMES, "-"), 64) || "monban";
}

function skillDescription(server: ServerEntry, titles: string[], topics: string[]): string {
  const subject = clip(titles.join(", "), 400) || skillName(server);
  const use = `Use when a task reads or changes data in ${subject}`;
  const text = `Finds and calls operations through the ${skillName(server)} MCP server. ${use}${topics.length > 0 ? `: ${topics.join(", ")}` : ""}.`;
  return clip(plainText(text).replace(/[<>]/g, ""), MAX_DESCRIPTION_LENGTH).toWellFormed();
}

function recipeContents({ recipes }: Offer): string {
  const linked = recipes.map(({ name, title }) => `- [${title.replace(/[[\]]/g, "")}](recipes/${name}.md)`).join("\n");
  if (estimateTokens(linked) <= MAX_RECIPE_TOKENS) return linked;
  return `Each is \`recipes/NAME.md\`: ${recipes.map(({ name }) => name).join(", ")}.`;
}

function guidance({ server, services }: Offer): string[] {
  if (services.length === 0) return ["Each tool of this server describes itself."];
  const approvals = services.some(({ operations }) => operations.some(({ route }) => route.writes === "approve"));
  return [
    shortGuide(server, approvals),
    `The files under Operations list every operation with the names of its arguments. Types, allowed values and the ` +
      `reply's shape come from ${toolName(server, "describe")}. Look ids up; do not guess them. A refused call ` +
      `lists all its problems in \`error.issues\`, and nothing was sent.`,
    `Services: ${clip(services.map(({ entry }) => serviceLabel(entry)).join(", "), 600)}.`,
  ];
}

export function writeSkill(offer: Offer): Skill {
  const { server, services, recipes } = offer;
  const name = skillName(server);
  const tags = services.flatMap(({ operations }) => operations.flatMap(({ route }) => route.tags));
  const topics = [...new Set([...recipes.map(({ title }) => title), ...tags])].slice(0, 20);
  const description = skillDescription(
    server,
    services.map(({ entry }) => entry.title),
    topics,
  );
  const opening = [
    `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\n---`,
    `# ${name}`,
    ...guidance(offer),
    ...(server.instructions ? [clip(server.instructions.trim(), MAX_INSTRUCTIONS_LENGTH)] : []),
    ...scriptGuidance(offer),
    ...(recipes.length > 0
      ? ["## Recipes", "Read the recipe for a job before starting it.", recipeContents(offer)]
      : []),
  ].join("\n\n");
  const references = writeReferences(services, {
    files: MAX_FILES - 1 - recipes.length,
    tokens: MAX_TOKENS - estimateTokens(opening),
  });
  return {
    name,
    description,
    files: {
      "SKILL.md": `${opening}${references.contents && `\n\n## Operations\n\n${references.contents}`}\n`,
      ...references.files,
      ...Object.fromEntries(recipes.map((recipe) => [`recipes/${recipe.name}.md`, `${recipe.text}\n`])),
    },
  };
}
