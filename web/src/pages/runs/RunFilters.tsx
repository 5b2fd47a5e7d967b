import { useState } from "react";
import { Link } from "wouter";
import { isRunnable, useFiles, useSchedules } from "../../api/queries";
import { to, useParameter } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Input, type Option, Select } from "../../ui/Field";
import { dateTime } from "../../ui/format";
import { useFilter } from "../../ui/Pager";
import { SearchFilter } from "../../ui/SearchFilter";
import { EVERY_ENVIRONMENT, instantOf, isNarrowed, KINDS, type RunFilter, STATUSES } from "./filter";

const PERIODS = { "1h": "Last hour", "24h": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days" };

function Choice({ name, label, any, options }: { name: string; label: string; any: string; options: Option[] }) {
  const [value, setValue] = useFilter(name);
  return <Select aria-label={label} options={[["", any], ...options]} value={value} onChange={setValue} />;
}

/** Chooses one environment or all. Choosing the top bar's goes back to following that. */
export function EnvironmentFilter({ shown }: { shown: string | undefined }) {
  const { project, environment } = useSession();
  const [, setValue] = useFilter("environment");
  const [schedule] = useParameter("schedule");
  if (project.environments.length < 2 && (shown ?? environment) === environment) return null;
  const options = project.environments.map(({ name }): Option => [name, `In ${name}`]);
  return (
    <Select
      aria-label="Where"
      options={[[EVERY_ENVIRONMENT, "All environments"], ...options]}
      value={shown ?? EVERY_ENVIRONMENT}
      onChange={(name) => setValue(name === environment && !schedule ? "" : name)}
    />
  );
}

function Moment({ name, label }: { name: string; label: string }) {
  const [value, setValue] = useFilter(name);
  // While a date is being typed it is no instant, or one of the year 2.
  const [typed, setTyped] = useState<string>();
  const instant = instantOf(value);
  const change = (local: string) => {
    setTyped(local);
    setValue(instantOf(local) ?? "");
  };
  return (
    <Input
      type="datetime-local"
      aria-label={label}
      max="9999-12-31T23:59"
      value={typed ?? (instant && dateTime(instant).slice(0, 16).replace(" ", "T"))}
      onChange={change}
      onBlur={() => setTyped(undefined)}
    />
  );
}

function Period() {
  const [since, setSince] = useFilter("since");
  const [until, setUntil] = useFilter("until");
  const [wanted, setWanted] = useState(false);
  const isCustom = wanted || !!until || (!!since && !Object.hasOwn(PERIODS, since));
  const choose = (period: string) => {
    setWanted(period === "custom");
    setSince(period === "custom" ? (instantOf(since) ?? "") : period);
    setUntil("");
  };
  return (
    <>
      <Select
        aria-label="Period"
        options={[["", "Any time"], ...Object.entries(PERIODS), ["custom", "Between…"]]}
        value={isCustom ? "custom" : since}
        onChange={choose}
      />
      {isCustom && (
        <div className="row">
          <Moment name="since" label="Started from" />
          <span className="muted">and</span>
          <Moment name="until" label="Started before" />
        </div>
      )}
    </>
  );
}

export function RunFilters({ filter }: { filter: RunFilter }) {
  const [tab] = useParameter("tab");
  const files = useFiles().data?.files.filter(isRunnable);
  const schedules = useSchedules().data?.schedules.map(({ name }) => name) ?? [];
  return (
    <search className="row wrap run-filters">
      <SearchFilter name="job" label="Job or sync" suggestions={files?.map(({ path }) => path) ?? []} />
      <Choice name="status" label="Status" any="Any status" options={Object.entries(STATUSES)} />
      <Choice name="kind" label="Kind" any="Any kind" options={Object.entries(KINDS)} />
      <Choice name="schedule" label="Schedule" any="Any schedule" options={schedules} />
      <EnvironmentFilter shown={filter.environment} />
      <Period />
      {isNarrowed(filter) && <Link href={to.runs({ tab })}>Clear filters</Link>}
    </search>
  );
}
