import "./WhenFields.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, call } from "../../api/client";
import { Combobox } from "../../ui/Combobox";
import { Checkbox, Field, Input, type Option, Select } from "../../ui/Field";
import { messageOf } from "../../ui/format";
import { cronOf, dayAndTime, inOneUnit, isUnit, type Preset, presetOf, secondsIn, UNITS, type Unit, WEEKDAYS, type When } from "./when";

type Repeat = Preset["repeat"] | "every" | "follow";

const REPEATS: Option<Repeat>[] = [
  ["every", "At an interval"],
  ["daily", "Daily"],
  ["weekly", "Weekly"],
  ["monthly", "Monthly"],
  ["custom", "By cron"],
];

const ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone").filter((zone) => zone !== "UTC")];

const NEVER: When = { every: undefined, cron: undefined, timeZone: undefined, follow: undefined };

function ownZone(): string | undefined {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "UTC" ? undefined : timeZone;
}

interface Props {
  value: When;
  /** Gets all four keys, so the result can be spread over a schedule's. */
  onChange: (value: When) => void;
  /** Offers "Continuously", which is for syncs. */
  canFollow?: boolean;
}

/** The fields for when something runs, and below them the times that come of it. */
export function WhenFields({ value, onChange, canFollow }: Props) {
  // The cron alone tells neither a half-filled form, nor that the user would rather type it.
  const [entered, setEntered] = useState<{ cron?: string; preset: Preset }>({ preset: presetOf("") });
  const preset = value.cron === undefined || value.cron === entered.cron ? entered.preset : presetOf(value.cron);
  const repeat = value.follow ? "follow" : value.cron === undefined ? "every" : preset.repeat;
  const setPreset = (change: Partial<Preset>, cron = cronOf({ ...preset, ...change })) => {
    setEntered({ cron, preset: { ...preset, ...change } });
    onChange({ ...NEVER, cron, timeZone: value.cron === undefined ? ownZone() : value.timeZone });
  };
  const setRepeat = (next: Repeat) => {
    if (next === "follow") onChange({ ...NEVER, follow: true });
    else if (next === "every") onChange({ ...NEVER, every: "1h" });
    else setPreset({ repeat: next }, next === "custom" ? value.cron || "0 2 * * *" : undefined);
  };
  return (
    <div className="stack when">
      <div className="when-fields">
        <Field label="Repeat">
          <Select options={canFollow ? [["follow", "Continuously"], ...REPEATS] : REPEATS} value={repeat} onChange={setRepeat} />
        </Field>
        {repeat === "every" && <Interval value={value.every ?? ""} onChange={(every) => onChange({ ...NEVER, every })} />}
        {repeat === "custom" && (
          <Field label="Cron">
            <Input className="mono" placeholder="30 2 * * *" required value={value.cron} onChange={(cron) => setPreset({}, cron)} />
          </Field>
        )}
        {repeat !== "every" && repeat !== "follow" && (
          <>
            {repeat !== "custom" && (
              <Field label="At">
                <Input type="time" required value={preset.time} onChange={(time) => setPreset({ time })} />
              </Field>
            )}
            <Field label="Time zone">
              <Combobox
                placeholder="UTC"
                suggestions={ZONES}
                value={value.timeZone}
                onChange={(zone) => onChange({ ...NEVER, cron: value.cron, timeZone: zone || undefined })}
              />
            </Field>
          </>
        )}
        {repeat === "monthly" && (
          <Field label="Day of the month" hint={Number(preset.dayOfMonth) > 28 && "Shorter months are left out."}>
            <Input type="number" min={1} max={31} required value={preset.dayOfMonth} onChange={(dayOfMonth) => setPreset({ dayOfMonth })} />
          </Field>
        )}
      </div>
      {repeat === "weekly" && <Weekdays value={preset.weekdays} onChange={(weekdays) => setPreset({ weekdays })} />}
      {repeat === "follow" ? (
        <p className="when-next muted">It keeps going, and starts again by itself after a failure.</p>
      ) : (
        <NextTimes every={secondsIn(value.every ?? "")} cron={value.cron?.trim()} timeZone={value.timeZone} />
      )}
    </div>
  );
}

function Interval({ value, onChange }: { value: string; onChange: (value: string) => void }) {
  // One that has a single unit stays as it is typed: 60 minutes do not turn into an hour.
  const [, typedAmount, typedUnit] = /^([^dhms]*)(.)$/.exec(value) ?? [];
  const [amount, unit] = isUnit(typedUnit) ? [typedAmount, typedUnit] : inOneUnit(value);
  const units = (["s", "m", "h", "d"] as const).map((unit): Option<Unit> => [unit, `${UNITS[unit][1]}s`]);
  return (
    <>
      <Field label="Every">
        <Input type="number" min={1} step="any" required value={value && String(amount)} onChange={(next) => onChange(next + unit)} />
      </Field>
      <Field label="Unit">
        <Select options={units} value={unit} onChange={(next) => onChange(amount + next)} />
      </Field>
    </>
  );
}

function Weekdays({ value, onChange }: { value: string[]; onChange: (value: string[]) => void }) {
  return (
    <fieldset className="row wrap when-days" aria-label="Days">
      {WEEKDAYS.map((day) => (
        <Checkbox
          key={day}
          value={value.includes(day)}
          required={value.length === 0}
          onChange={(on) => onChange(WEEKDAYS.filter((other) => (other === day ? on : value.includes(other))))}
        >
          {day}
        </Checkbox>
      ))}
    </fieldset>
  );
}

const TYPING_PAUSE_MS = 300;

function NextTimes({ every, cron, timeZone }: { every: number; cron?: string; timeZone?: string }) {
  const [asked, setAsked] = useState({ every, cron, timeZone });
  useEffect(() => {
    const timer = window.setTimeout(() => setAsked({ every, cron, timeZone }), TYPING_PAUSE_MS);
    return () => window.clearTimeout(timer);
  }, [every, cron, timeZone]);
  const complete = !!asked.cron || asked.every > 0;
  const { data, error } = useQuery({
    queryKey: ["timetable", asked],
    queryFn: async () => {
      const query = asked.cron ? { cron: asked.cron, timeZone: asked.timeZone } : { every: `${asked.every}s` };
      const { times } = await call(api.GET("/api/v1/timetable", { params: { query: { ...query, count: 3 } } }));
      return { times, zone: asked.cron ? (asked.timeZone ?? "UTC") : undefined };
    },
    enabled: complete,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <div className="when-next" role="status" aria-label="Next times">
      {!complete ? (
        <span className="muted">Fill in the fields above to see the next times.</span>
      ) : error ? (
        <span className="bad prose">{messageOf(error)}</span>
      ) : data?.times.length === 0 ? (
        <span className="bad">No such time comes in the next few years.</span>
      ) : (
        <>
          <span className="muted">Next</span>
          {data?.times.map((time) => (
            <time key={time} dateTime={time} title={data.zone ?? "In your time zone"}>
              {dayAndTime(time, data.zone)}
            </time>
          ))}
        </>
      )}
    </div>
  );
}
