const whole = new Intl.NumberFormat("en");
const relative = new Intl.RelativeTimeFormat("en", { numeric: "always", style: "short" });

export const number = (n: number): string => whole.format(n);

/** count(2, "row") is "2 rows". */
export const count = (n: number, noun: string, plural = `${noun}s`): string => `${number(n)} ${n === 1 ? noun : plural}`;

export function duration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const s = Math.round(seconds);
  if (s < 3600) return `${Math.floor(s / 60)} min ${s % 60} s`;
  if (s < 86400) return `${Math.floor(s / 3600)} h ${Math.floor((s % 3600) / 60)} min`;
  return `${Math.floor(s / 86400)} d ${Math.floor((s % 86400) / 3600)} h`;
}

export function bytes(n: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return power === 0 ? `${n} B` : `${(n / 1024 ** power).toFixed(1)} ${["", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** An instant as 2026-01-31 14:05:09, in the browser's zone unless another is given. */
export const dateTime = (time: string | number, timeZone?: string): string => new Date(time).toLocaleString("sv-SE", { timeZone });

/** "3 min. ago" or "in 2 hr.". */
export function fromNow(time: string, now: number): string {
  const seconds = (Date.parse(time) - now) / 1000;
  if (seconds <= 1 && seconds > -10) return "just now";
  const units = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, length] = units.find(([, length]) => Math.abs(seconds) >= length) ?? ["second", 1];
  return relative.format(Math.trunc(seconds / length), unit).replace(".", "");
}

/** The server's messages start in lower case, to be part of a longer one. A name at the start stays as it is. */
export const sentence = (message: string): string => message.replace(/^[a-z](?=[a-z]*(?:[ ,]|:\s))/, (first) => first.toUpperCase());

export const messageOf = (error: unknown): string => sentence(error instanceof Error ? error.message : String(error));

/** A file's name without its folder, and without the ending that tells its kind. */
export const stemOf = (path: string): string => path.replace(/^.*\//, "").replace(/\.(orch|tran|sync|test)\.ya?ml$/, "");
