const encoder = new TextEncoder();

export function utf8(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text) as Uint8Array<ArrayBuffer>;
}

export const charsetIn = (contentType: string): string | undefined => /charset=["']?([\w.:-]+)/i.exec(contentType)?.[1];

/** Throws for an unknown charset. UTF-8 goes through Buffer, because workerd's TextDecoder takes five times as long. */
export function decodeText(bytes: Uint8Array, charset: string): string {
  if (charset.toLowerCase() !== "utf-8") return new TextDecoder(charset).decode(bytes);
  const text: string = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  return text.startsWith("\ufeff") ? text.slice(1) : text;
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function randomHex(byteCount = 16): string {
  return toHex(crypto.getRandomValues(new Uint8Array(byteCount)));
}

export async function sha256(content: string | Uint8Array<ArrayBuffer>): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", typeof content === "string" ? utf8(content) : content);
  return toHex(new Uint8Array(digest));
}
