// The addresses of pages, for those that link to one another.

import { useSearchParams } from "wouter";
import { usePathname } from "wouter/use-browser-location";

type Query = Record<string, string | number | undefined>;

function address(path: string, query: Query = {}): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []))).toString();
  return search ? `${path}?${search}` : path;
}

const escapePath = (file: string) => file.split("/").map(encodeURIComponent).join("/");

export const to = {
  /** A job on the canvas, or any other file as text. `run` shows that run on it, and `component` selects one. */
  design: (file: string, query?: { run?: number; component?: string }) => address(`/design/${escapePath(file)}`, query),
  /** On any page, `env` switches to that environment. */
  sync: (file: string, query?: { tab?: string; env?: string }) => address(`/syncs/${escapePath(file)}`, query),
  newSync: () => "/new-sync",
  runs: (filter?: Query) => address("/runs", filter),
  run: (id: number) => `/runs/${id}`,
  lineage: (of?: string) => address("/lineage", { of }),
};

/** The file that the address names after its first part. The router would decode it only halfway. */
export function useFileInAddress(): string {
  const written = usePathname().split("/").slice(2).join("/");
  try {
    return decodeURIComponent(written);
  } catch {
    return written;
  }
}

/** One query parameter as state. Setting it to "" removes it. */
export function useParameter(name: string): [string, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  const set = (value: string) => {
    const next = new URLSearchParams(location.search); // another may have been set since the last render
    if (value) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true });
  };
  return [parameters.get(name) ?? "", set];
}
