const GRACE_MS = 1000;

/**
 * Reads and drops a request's body. If the connection closed while a client was still sending, it would see a broken
 * pipe instead of our refusal.
 */
export async function discardBody({ body }: Request): Promise<void> {
  if (body && !body.locked)
    await Promise.race([body.pipeTo(new WritableStream()).catch(() => {}), scheduler.wait(GRACE_MS)]);
}
