import { noteSignedOut, queryClient, SESSION } from "./cache";
import { hasStatus } from "./client";

const RETRY_MS = 1000;

const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

/** Tries until the server can be reached and the user is signed in. It is only for requests that change nothing there. */
export async function persist<T>(request: () => Promise<T>, onUnreachable: () => void): Promise<T> {
  for (let isFirst = true; ; isFirst = false) {
    try {
      return await request();
    } catch (error) {
      if (!hasStatus(error, 0, 401)) throw error;
      if (isFirst && hasStatus(error, 0)) onUnreachable();
      noteSignedOut(error);
      do await pause();
      while (queryClient.getQueryData(SESSION) === null);
    }
  }
}
