// The addresses of pages, for those that link to one another.

// The router's own hooks decode an address halfway, which spoils a name with % or # in it.
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";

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
  newSync: (step?: string) => address("/new-sync", { step }),
  runs: (filter?: Query) => address("/runs", filter),
  run: (id: number) => `/runs/${id}`,
  lineage: (of?: string, direction?: string) => address("/lineage", { of, direction }),
};

/** The file that the address names after its first part. */
export function useFileInAddress(): string {
  const written = usePathname().split("/").slice(2).join("/");
  try {
    return decodeURIComponent(written);
  } catch {
    return written;
  }
}

export const useParameters = (): URLSearchParams => new URLSearchParams(useSearch());

/** One query parameter as state. Setting it to "" removes it. */
export function useParameter(name: string): [string, (value: string) => void] {
  const set = (value: string) => {
    const others = Object.fromEntries(new URLSearchParams(location.search)); // one may have been set since the last render
    navigate(address(location.pathname, { ...others, [name]: value }), { replace: true });
  };
  return [useParameters().get(name) ?? "", set];
}
