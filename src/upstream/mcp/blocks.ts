import { z } from "zod";
import { utf8 } from "../../base/bytes.ts";
import type { Block, LargeFile } from "../block.ts";
import type { DecodedReply } from "../decode/classify.ts";
import { holdsSecret, redact } from "../decode/secrets.ts";
import type { Message } from "./messages.ts";
import type { Channel } from "./post.ts";
import { checksFields, MAX_NOTES_LENGTH } from "./texts.ts";

// Each link takes room in the result, and calls to the user's own object.
const MAX_LARGE_FILES = 20;

function createBlockFormat() {
  const optionalText = z.string().optional();
  const file = { uri: z.string(), mimeType: optionalText };
  return z.discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.enum(["image", "audio"]), data: z.string(), mimeType: z.string() }),
    z.object({ type: z.literal("resource_link"), ...file, name: z.string(), description: optionalText }),
    z.object({
      type: z.literal("resource"),
      resource: z.union([z.object({ ...file, text: z.string() }), z.object({ ...file, blob: z.string() })]),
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

/** A block's content, or undefined where its base64 is malformed. */
function bytesOf(block: Block): Uint8Array | undefined {
  const content = block.type === "resource" ? block.resource : block;
  if ("text" in content) return utf8(content.text);
  const encoded = "data" in content ? content.data : "blob" in content ? content.blob : undefined;
  if (encoded === undefined) return utf8(JSON.stringify(content));
  try {
    return Uint8Array.fromBase64(encoded, { alphabet: /[-_]/.test(encoded) ? "base64url" : "base64" });
  } catch {
    return undefined;
  }
}

/** Undefined for a block that is no file. The name and the media type are still as the server wrote them. */
function labelOf(block: Block): Omit<LargeFile, "bytes"> | undefined {
  if (block.type === "text" || block.type === "resource_link") return undefined;
  if (block.type !== "resource")
    return { name: `${block.type}.${/\/(?:x-)?(\w+)/.exec(block.mimeType)?.[1] ?? "bin"}`, mediaType: block.mimeType };
  const { uri, mimeType = "text" in block.resource ? "text/plain" : "" } = block.resource;
  return { name: uri.replace(/[?#].*/s, ""), mediaType: mimeType };
}

type PassedBlocks = Pick<DecodedReply, "blocks" | "largeFiles" | "omitted" | "warnings">;

/** The blocks of a tool's result that the agent may have. `omitted` says why a read lacks some. */
export function passBlocks(channel: Channel, given: Message[]): PassedBlocks {
  const { step, call, auth } = channel;
  const { inlineFileBytes } = step.gateway.manifest.config.limits;
  const blocks: Block[] = [];
  const largeFiles: LargeFile[] = [];
  const reasons = new Set<string>();
  const noteReasons = new Set<string>();
  let [inlineBytes, notesLength] = [0, 0];

  /** Keeps the block, or returns the reason to leave it out. */
  function pass(block: Block | undefined): string | undefined {
    const bytes = block && bytesOf(block);
    if (!block || !bytes) return "it is malformed, or of an unknown type";
    if (checksFields(channel) && mayHoldFields(block)) return "the gateway cannot check its fields";
    const text = JSON.stringify(block);
    if (redact(text, auth.secrets) !== text || holdsSecret(bytes, auth.secrets))
      return "it holds the gateway's credential";
    if (block.type === "text") {
      if (notesLength + block.text.length > MAX_NOTES_LENGTH) return `it is longer than ${MAX_NOTES_LENGTH} characters`;
      notesLength += block.text.length;
      blocks.push(block);
    } else if (inlineBytes + bytes.length <= inlineFileBytes) {
      inlineBytes += bytes.length;
      blocks.push(block);
    } else {
      const label = labelOf(block);
      if (!label || largeFiles.length >= MAX_LARGE_FILES)
        return `a result may have ${inlineFileBytes} bytes of blocks, and links to ${MAX_LARGE_FILES} more files`;
      largeFiles.push({ ...label, bytes });
    }
    return undefined;
  }

  for (const each of given) {
    const reason = pass(parseBlock(each));
    // Text stands here only beside the data, which it usually restates. Its loss is a warning, and no partial read.
    if (reason) (each.type === "text" ? noteReasons : reasons).add(reason);
  }
  const omitted = [...reasons].map((reason) => `A file in the tool's result was left out: ${reason}.`);
  const omittedNotes = [...noteReasons].map(
    (reason) => `Text that the tool gave beside its data was left out: ${reason}.`,
  );
  const isRead = call.route.effect === "read";
  return {
    blocks: blocks.length > 0 ? blocks : undefined,
    largeFiles: largeFiles.length > 0 ? largeFiles : undefined,
    omitted: (isRead && omitted.join(" ")) || undefined,
    warnings: isRead ? omittedNotes : [...omitted, ...omittedNotes],
  };
}
