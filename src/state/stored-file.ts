import { userState } from "./env.ts";
import type { Gateway } from "./gateway.ts";

/** Streams a file from a user's store, fetching one chunk at a time. */
export function storedStream({ env }: Gateway, userId: string, handle: string): ReadableStream<Uint8Array> {
  let number = 0;
  return new ReadableStream({
    async pull(controller) {
      const chunk = await userState(env, userId).files.chunk(handle, number++);
      if (chunk) controller.enqueue(new Uint8Array(chunk as ArrayBuffer));
      else controller.close();
    },
  });
}
