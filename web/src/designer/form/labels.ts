/** The keys whose words would mislead. */
const LABELS: [RegExp, string][] = [
  [/^condition1$/, "Advanced condition"],
  [/^columnMapping1$/, "Column mapping of the query"],
  [/^database2$/, "Target database"],
  [/-output-connector-/, "Destination"],
  [/-input-v\d$/, "Source"],
  [/^targetTable$/, "Table"],
  [/^columnNames$/, "Columns"],
  [/^pipelineName$/, "Shared job"],
];

const SPELLINGS = new Map(
  ["SQL", "URL", "URI", "S3", "SMTP", "SSH", "SFTP", "SSL", "TLS", "AWS", "RDS", "ID", "CC", "dbt"].map((word) => [
    word.toLowerCase(),
    word,
  ]),
);

/** Turns a key such as smtpHostname into SMTP hostname. */
export function labelOf(key: string): string {
  const words = key.split(/_|(?<=[a-z\d])(?=[A-Z])/).map((word, index) => {
    const lower = word.toLowerCase();
    return SPELLINGS.get(lower) ?? (index === 0 ? lower.charAt(0).toUpperCase() + lower.slice(1) : lower);
  });
  return LABELS.find(([pattern]) => pattern.test(key))?.[1] ?? words.join(" ");
}
