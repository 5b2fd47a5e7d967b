const TITLES: Record<string, string> = {
  failure: "Failure",
  staleness: "No recent success",
  "broken-file": "Broken file",
  lag: "Lag",
  "retained-log": "Retained log",
  "lost-agent": "Agent away",
  "lost-queue": "Queue unreachable",
  "schema-change": "Schema change",
  rejects: "Rejected values",
  recopy: "Table recopied",
};

export const titleOfKind = (kind: string): string => TITLES[kind] ?? kind;
