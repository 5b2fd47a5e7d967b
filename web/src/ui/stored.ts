import { useCallback, useState } from "react";

// The browser's storage may be switched off, full or hold anything. None of that is an error.

export function recall<T>(key: string): T | undefined {
  try {
    return JSON.parse(localStorage.getItem(`millrace.${key}`) ?? "") as T;
  } catch {
    return undefined;
  }
}

/** Stores a value, or with undefined removes it. It reports whether that worked. */
export function remember(key: string, value: unknown): boolean {
  try {
    if (value === undefined) localStorage.removeItem(`millrace.${key}`);
    else localStorage.setItem(`millrace.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** What follows a prefix in the keys that have it. */
export function keysFrom(prefix: string): string[] {
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(`millrace.${prefix}`) ? key.slice(`millrace.${prefix}`.length) : []));
  } catch {
    return [];
  }
}

/** Tells of each key with a prefix that another tab changes, by what follows the prefix. */
export function watchKeys(prefix: string, listener: (rest: string) => void): void {
  window.addEventListener(
    "storage",
    ({ key }) => key?.startsWith(`millrace.${prefix}`) && listener(key.slice(`millrace.${prefix}`.length)),
  );
}

/** State that outlasts the page. */
export function useStored<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => recall<T>(key) ?? initial);
  const store = useCallback(
    (next: T) => {
      remember(key, next);
      setValue(next);
    },
    [key],
  );
  return [value, store];
}
