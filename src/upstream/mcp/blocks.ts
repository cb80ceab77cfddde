import { z } from "zod";
import { utf8 } from "../../base/bytes.ts";
import type { Block } from "../block.ts";
import type { DecodedReply } from "../decode/classify.ts";
import { redact } from "../decode/secrets.ts";
import type { Message } from "./messages.ts";
import type { Channel } from "./post.ts";
import { checksFields, MAX_NOTES_LENGTH } from "./texts.ts";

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
export function passBlocks(channel: Channel, given: Message[]): Pick<DecodedReply, "blocks" | "omitted" | "warnings"> {
  const { step, call, auth } = channel;
  const { inlineFileBytes } = step.gateway.manifest.config.limits;
  const blocks: Block[] = [];
  const reasons = new Set<string>();
  const noteReasons = new Set<string>();
  let [bytes, notesLength] = [0, 0];

  function reasonToOmit(block: Block): string | undefined {
    if (checksFields(channel) && mayHoldFields(block)) return "the gateway cannot check its fields";
    if (block.type === "text" && notesLength + block.text.length > MAX_NOTES_LENGTH)
      return `it is longer than ${MAX_NOTES_LENGTH} characters`;
    if (bytes + sizeOf(block) > inlineFileBytes) return `a result's files may hold only ${inlineFileBytes} bytes`;
    const text = JSON.stringify(block);
    return redact(text, auth.secrets) === text ? undefined : "it holds the gateway's credential";
  }

  for (const each of given) {
    const block = parseBlock(each);
    const reason = block ? reasonToOmit(block) : "it is malformed, or of an unknown type";
    // Text stands here only beside the data, which it usually restates. Its loss is a warning, and no partial read.
    if (reason) (each.type === "text" ? noteReasons : reasons).add(reason);
    if (reason || !block) continue;
    bytes += sizeOf(block);
    if (block.type === "text") notesLength += block.text.length;
    blocks.push(block);
  }
  const omitted = [...reasons].map((reason) => `A file in the tool's result was left out: ${reason}.`);
  const omittedNotes = [...noteReasons].map(
    (reason) => `Text that the tool gave beside its data was left out: ${reason}.`,
  );
  const isRead = call.route.effect === "read";
  return {
    blocks: blocks.length > 0 ? blocks : undefined,
    omitted: (isRead && omitted.join(" ")) || undefined,
    warnings: isRead ? omittedNotes : [...omitted, ...omittedNotes],
  };
}
