import { own } from "../../base/json.ts";
import { routeKey } from "../../catalog/format.ts";
import { clip, estimateTokens, plainText } from "../../catalog/prose.ts";
import { groupByTag, namedSegments } from "../tag-groups.ts";
import { type OfferedOperation, type OfferedService, slug } from "./offer.ts";

interface Section {
  service: OfferedService;
  tag: string;
  operations: OfferedOperation[];
}

export interface References {
  files: Record<string, string>;
  /** A Markdown list that links each file. */
  contents: string;
}

function operationLines({ route, signature, tool }: OfferedOperation): string {
  const labels = [
    tool && `tool \`${tool}\``,
    route.writes === "approve" && "needs approval",
    route.deprecated && "deprecated",
  ];
  const labelText = labels.filter(Boolean).join(", ");
  return `- \`${routeKey(route)}\` ${route.summary}${labelText && ` (${labelText})`}${signature && `\n  ${signature}`}`;
}

function sectionText({ service: { entry, tags }, tag, operations }: Section): string {
  return [
    `# ${plainText(tag)}`,
    `Service \`${entry.name}\`. A \`*\` marks a required argument.`,
    clip(plainText(own(tags, tag)), 400),
    entry.settings.notes?.trim(),
    operations.map(operationLines).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Neighbouring tags share a file where there are too many for one each. */
function pack(sections: Section[], perFile: number, manyServices: boolean) {
  const packs = new Map<string, Section[]>();
  for (let at = 0; at < sections.length; at += perFile) {
    const { service, tag, operations } = sections[at] as Section;
    const subject = slug(tag, 40) || slug(operations.flatMap(({ route }) => namedSegments(route))[0] ?? "", 40);
    const stem = slug(`${manyServices ? service.entry.name : ""} ${subject || "operations"}`, 80);
    let path = `references/${stem}.md`;
    for (let number = 2; packs.has(path); number++) path = `references/${stem}-${number}.md`;
    packs.set(path, sections.slice(at, at + perFile));
  }
  const label = ({ service, tag }: Section) =>
    `${manyServices ? `${service.entry.name}: ` : ""}${clip(plainText(tag), 40).replace(/[[\]]/g, "")}`;
  const lines = [...packs].map(([path, fileSections]) => {
    const firstAndLast = fileSections.filter((_, at) => at === 0 || at === fileSections.length - 1);
    return `- [${firstAndLast.map(label).join(" to ")}](${path})`;
  });
  return { packs, contents: lines.join("\n") };
}

export function writeReferences(services: OfferedService[], limits: { files: number; tokens: number }): References {
  const sections = services.flatMap((service) =>
    [...groupByTag(service.operations)].map(([tag, operations]) => ({ service, tag, operations })),
  );
  for (let perFile = Math.max(1, Math.ceil(sections.length / limits.files)); ; perFile = Math.ceil(perFile * 1.2)) {
    const { packs, contents } = pack(sections, perFile, services.length > 1);
    if (packs.size > 1 && estimateTokens(contents) > limits.tokens) continue;
    const files = [...packs].map(([path, fileSections]) => [path, `${fileSections.map(sectionText).join("\n\n")}\n`]);
    return { files: Object.fromEntries(files), contents };
  }
}
