import { holdsSecret, maxEncodedLength } from "../decode/secrets.ts";

/**
 * Passes a file on, and breaks it off if it holds a secret. The end of each chunk is held back until the next one has
 * been checked, so that no part of a secret leaves.
 */
export function withoutSecrets(file: ReadableStream<Uint8Array>, secrets: string[]): ReadableStream<Uint8Array> {
  if (secrets.length === 0) return file;
  const overlap = maxEncodedLength(secrets);
  let held: Uint8Array = new Uint8Array();
  const filter = new TransformStream<Uint8Array, Uint8Array>({
    async transform(chunk, controller) {
      const bytes = await new Blob([held, chunk]).bytes();
      if (holdsSecret(bytes, secrets)) return controller.error(new Error("A download held a credential"));
      const end = Math.max(0, bytes.length - overlap);
      held = bytes.slice(end);
      controller.enqueue(bytes.subarray(0, end));
    },
    flush: (controller) => controller.enqueue(held),
  });
  return file.pipeThrough(filter);
}
