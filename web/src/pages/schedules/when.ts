// When something runs: the keys of a schedule that say so, and the plain forms in which they are shown.

import type { Api } from "../../api/client";
import { count } from "../../ui/format";

export type When = Pick<Api<"ScheduleKeys">, "every" | "cron" | "timeZone" | "follow">;

export const UNITS = { d: [86400, "day"], h: [3600, "hour"], m: [60, "minute"], s: [1, "second"] } as const;

export type Unit = keyof typeof UNITS;

export const isUnit = (text: string | undefined): text is Unit => text !== undefined && Object.hasOwn(UNITS, text);

/** Reads a duration such as 5m or 1h30m0s. It gives 0 for anything else. */
export function secondsIn(duration: string): number {
  const parts = [...duration.matchAll(/(\d*\.?\d+)(ms|[dhms])/g)];
  if (parts.map(([part]) => part).join("") !== duration) return 0;
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * (isUnit(unit) ? UNITS[unit][0] : 0.001), 0);
}

/** A duration in the largest unit that divides it. */
export function inOneUnit(duration: string): [amount: number, unit: Unit] {
  const seconds = secondsIn(duration);
  const unit = (["d", "h", "m"] as const).find((unit) => seconds > 0 && seconds % UNITS[unit][0] === 0) ?? "s";
  return [seconds / UNITS[unit][0], unit];
}

export const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/** A cron as a form has it. Custom is any that the others cannot say. */
export interface Preset {
  repeat: "daily" | "weekly" | "monthly" | "custom";
  time: string;
  weekdays: string[];
  dayOfMonth: string;
}

/** Gives none for a field that is more than a list of days and ranges. */
function weekdaysIn(field: string): string[] {
  const placeOf = (day = "") => (/^[0-7]$/.test(day) ? (Number(day) + 6) % 7 : WEEKDAYS.findIndex((name) => name.toUpperCase() === day));
  const ranges = field
    .toUpperCase()
    .split(",")
    .map((range) => range.split("-").map(placeOf));
  if (ranges.some(([first = -1, last = first, more]) => first < 0 || last < first || more !== undefined)) return [];
  return WEEKDAYS.filter((_, place) => ranges.some(([first = -1, last = first]) => first <= place && place <= last));
}

export function presetOf(cron: string): Preset {
  const custom: Preset = { repeat: "custom", time: "02:00", weekdays: ["Mon"], dayOfMonth: "1" };
  const [, minute, hour, day, weekday] = /^(\d\d?) +(\d\d?) +(\*|\d\d?) +\* +(\S+)$/.exec(cron.trim()) ?? [];
  if (!minute || !hour || !day || !weekday) return custom;
  const timed = { ...custom, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` };
  if (weekday === "*") return day === "*" ? { ...timed, repeat: "daily" } : { ...timed, repeat: "monthly", dayOfMonth: day };
  const weekdays = weekdaysIn(weekday);
  return day === "*" && weekdays.length > 0 ? { ...timed, repeat: "weekly", weekdays } : custom;
}

/** Gives "" while a part is missing. */
export function cronOf({ repeat, time, weekdays, dayOfMonth }: Preset): string {
  const [hour, minute] = time.split(":").map(Number);
  const day = repeat === "monthly" ? dayOfMonth : "*";
  const weekday = repeat === "weekly" ? weekdays.join(",").toUpperCase() : "*";
  return time && day && weekday ? `${minute} ${hour} ${day} * ${weekday}` : "";
}

/** Such as "Every 5 minutes" or "Daily at 02:30 UTC". */
export function inWords({ every, cron = "", timeZone, follow }: When): string {
  if (follow) return "Continuously";
  if (every !== undefined) {
    const [amount, unit] = inOneUnit(every);
    return `Every ${amount === 1 ? UNITS[unit][1] : count(amount, UNITS[unit][1])}`;
  }
  const { repeat, time, weekdays, dayOfMonth } = presetOf(cron);
  const days = weekdays.join(", ").replace(/^Mon, Tue, Wed, Thu, Fri$/, "Mon to Fri");
  const times = {
    daily: `Daily at ${time}`,
    weekly: `${days} at ${time}`,
    monthly: `Monthly on day ${dayOfMonth} at ${time}`,
    custom: cron,
  };
  return `${times[repeat]} ${timeZone || "UTC"}`;
}

/** Reads the `when` of a schedule as the server lists it: "follow", "every 5m0s", or a cron and its zone. */
export function whenOf({ when }: Pick<Api<"ScheduleStanding">, "when">): When {
  if (when === "follow") return { follow: true };
  const cut = when.lastIndexOf(" ");
  const [first, last] = [when.slice(0, cut), when.slice(cut + 1)];
  return first === "every" ? { every: last } : { cron: first, timeZone: last };
}

/** Such as "Mon 31 Jan, 02:30", in the browser's zone unless another is given. */
export function dayAndTime(time: string, timeZone?: string): string {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const second = date.getSeconds() === 0 ? undefined : "2-digit";
  const parts = { weekday: "short", day: "numeric", month: "short", year, hour: "2-digit", minute: "2-digit", second } as const;
  const write = (zone: Intl.DateTimeFormatOptions) => date.toLocaleString("en-GB", { ...parts, ...zone }).replace(/^(\w+),/, "$1");
  try {
    return write({ timeZone });
  } catch {
    return write({ timeZoneName: "short" }); // the server knows zones that a browser does not
  }
}
