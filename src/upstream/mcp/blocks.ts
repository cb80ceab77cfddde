import { z } from "zod";
import { utf8 } from "../../base/bytes.ts";
import { tenancyOfCall } from "../../policy/tenants.ts";
import type { Block } from "../block.ts";
import type { Reading } from "../decode/classify.ts";
import { redact } from "../decode/secrets.ts";
import type { Message } from "./messages.ts";
import type { Channel } from "./post.ts";

function createBlockFormat() {
  const optionalText = z.string().optional();
  const base64 = z.string().refine((text) => !/[^\w+/=\s-]/.test(text));
  const file = { uri: z.string(), mimeType: optionalText };
  return z.discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.enum(["image", "audio"]), data: base64, mimeType: z.string() }),
    z.object({ type: z.literal("resource_link"), ...file, name: z.string(), description: optionalText }),
    z.object({
      type: z.literal("resource"),
      resource: z.union([z.object({ ...file, text: z.string() }), z.object({ ...file, blob: base64 })]),
    }),
  ]);
}

let blockFormat: ReturnType<typeof createBlockFormat> | undefined;

/** Clients refuse a whole result over one malformed block, so each is checked. Other keys, such as `_meta`, are dropped. */
function parseBlock(given: Message): Block | undefined {
  // The format is built at its first use, so that a Worker without MCP services starts no slower.
  blockFormat ??= createBlockFormat();
  return blockFormat.safeParse(given).data;
}

const mayHoldFields = (block: Block) =>
  block.type === "text" ||
  (block.type === "resource" && ("text" in block.resource || /json|xml|^text\//.test(block.resource.mimeType ?? "")));

/** The size of a block's content, without what base64 adds. */
function sizeOf(block: Block): number {
  const content = block.type === "resource" ? block.resource : block;
  if ("text" in content) return utf8(content.text).length;
  const encoded = "data" in content ? content.data : "blob" in content ? content.blob : undefined;
  return encoded === undefined ? JSON.stringify(content).length : Math.floor(encoded.length * 0.75);
}

/** The blocks of a tool's result that the agent may have. `omitted` says why a read lacks some. */
export function passBlocks(
  { step, call, auth }: Channel,
  given: Message[],
): Pick<Reading, "blocks" | "omitted" | "warnings"> {
  const { inlineFileBytes } = step.gateway.manifest.config.limits;
  const checksFields = (call.settings.keep ?? call.settings.drop ?? tenancyOfCall(step, call)?.reply) !== undefined;
  const blocks: Block[] = [];
  const reasons = new Set<string>();
  let bytes = 0;

  function reasonToOmit(block: Block): string | undefined {
    if (checksFields && mayHoldFields(block)) return "the gateway cannot check its fields";
    if (bytes + sizeOf(block) > inlineFileBytes) return `a result's files may hold only ${inlineFileBytes} bytes`;
    const text = JSON.stringify(block);
    return redact(text, auth.secrets) === text ? undefined : "it holds the gateway's credential";
  }

  for (const each of given) {
    const block = parseBlock(each);
    const reason = block ? reasonToOmit(block) : "it is malformed, or of an unknown type";
    // Text stands here only beside structured content, which is whole without it.
    if (reason && each.type !== "text") reasons.add(reason);
    if (reason || !block) continue;
    bytes += sizeOf(block);
    blocks.push(block);
  }
  const omitted = [...reasons].map((reason) => `A file in the tool's result was left out: ${reason}.`);
  const isRead = call.route.effect === "read";
  return {
    blocks: blocks.length > 0 ? blocks : undefined,
    omitted: (isRead && omitted.join(" ")) || undefined,
    warnings: isRead ? [] : omitted,
  };
}
