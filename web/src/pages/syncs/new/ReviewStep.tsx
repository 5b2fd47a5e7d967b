import type { UseQueryResult } from "@tanstack/react-query";
import type { Api } from "../../../api/client";
import { bytes, number } from "../../../ui/format";
import { Card, Facts } from "../../../ui/Page";
import { inWords } from "../../schedules/when";
import { Prerequisites } from "../Prerequisites";
import { LongTable, Name } from "../parts";
import { MODES, POLICIES, targetOf, titleIn, WRITES } from "../words";
import { fileOf, type StepProps, whenOf } from "./draft";

export function ReviewStep({ draft, ends, check }: Omit<StepProps, "onChange"> & { check: UseQueryResult<Api<"Plan">> }) {
  const tables = check.data?.tables ?? [];
  const size = tables.reduce((sum, table) => sum + table.bytes, 0);
  return (
    <>
      <Card>
        <Facts
          facts={{
            File: fileOf(draft),
            Source: draft.from,
            Target: targetOf(draft),
            Keeps: ends.writesFiles ? "Change files" : WRITES[draft.write][0],
            "Schema changes": POLICIES[draft.schemaChanges][0],
            Schedule: draft.scheduled ? inWords(whenOf(draft, ends)) : "None",
            Agent: draft.agent,
            "First copy": size > 0 && `About ${bytes(size)}`,
          }}
        />
        <Prerequisites check={check} />
      </Card>
      {tables.length > 0 && (
        <Card flush>
          <LongTable
            label="Tables to copy"
            rows={tables}
            keyOf={({ name }) => name}
            columns={[
              { title: "Table", cell: ({ name }) => <Name>{name}</Name> },
              { title: "Replica", kind: "wide", cell: ({ target }) => <span title={target}>{target}</span> },
              { title: "Mode", cell: ({ mode }) => titleIn(MODES, mode) },
              tables.some(({ cursor }) => cursor) && { title: "Cursor", cell: ({ cursor }) => <Name>{cursor ?? "–"}</Name> },
              { title: "Key", cell: ({ key }) => <Name>{key.join(", ") || "–"}</Name> },
              { title: "Rows (est.)", kind: "number", cell: ({ rows }) => (rows > 0 ? number(rows) : "–") },
            ]}
          />
        </Card>
      )}
    </>
  );
}
