import { useEffect, useEffectEvent } from "react";
import { queryClient, SESSION } from "./cache";
import type { Api } from "./client";

type Handlers<Events> = { [Name in keyof Events]: (data: Events[Name]) => void };

const RECONNECT_MS = 2000;

/**
 * Follows a route's server-sent events, from their start at each connection.
 * A browser opens six connections to a host at most, so a hidden tab lets go of its own.
 */
export function useEvents<Events>(url: string | undefined, handlers: Handlers<Events>): void {
  const names = useEffectEvent(() => Object.keys(handlers) as (keyof Events & string)[]);
  const deliver = useEffectEvent((name: keyof Events, data: string) => handlers[name](JSON.parse(data)));
  useEffect(() => {
    if (!url) return;
    let source: EventSource | undefined;
    let timer: number | undefined;
    let done = false;
    const close = () => {
      source?.close();
      window.clearTimeout(timer);
    };
    const retry = () => {
      close();
      timer = window.setTimeout(open, RECONNECT_MS);
    };
    const open = () => {
      close();
      if (done || document.hidden) return;
      source = new EventSource(url);
      source.onerror = retry;
      for (const name of names()) {
        source.addEventListener(name, (event) => deliver(name, event.data));
      }
      source.addEventListener("end", (event) => {
        const { reason } = JSON.parse(event.data) as Api<"StreamEnd">;
        done = reason === "done";
        retry();
        // The browser may have a new session by now, as after a change of password.
        if (reason === "signed-out") void queryClient.invalidateQueries({ queryKey: SESSION });
      });
    };
    open();
    document.addEventListener("visibilitychange", open);
    return () => {
      document.removeEventListener("visibilitychange", open);
      close();
    };
  }, [url]);
}
