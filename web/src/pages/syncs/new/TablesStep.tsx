import type { UseQueryResult } from "@tanstack/react-query";
import { Checkbox } from "../../../ui/Field";
import { Card } from "../../../ui/Page";
import { Loaded } from "../../../ui/States";
import { Selection, type SourceTable } from "../tables/selection";
import { tableModes } from "../tables/source";
import { TablePicker } from "../tables/TablePicker";
import { outlineOf, type StepProps } from "./draft";

export function TablesStep({ draft, ends, tables, onChange }: StepProps & { tables: UseQueryResult<SourceTable[]> }) {
  const outline = outlineOf(draft, ends);
  return (
    <>
      <Card flush className="new-sync-tables">
        <Loaded query={tables}>
          {(all) => (
            <TablePicker
              tables={all}
              selection={new Selection(outline)}
              modes={tableModes(ends, outline)}
              hasCursors={!ends.source.holdsFiles}
              edits={new Map(draft.edits)}
              onChange={(edits, takesNew = draft.takesNew) => onChange({ edits: [...edits], takesNew })}
            />
          )}
        </Loaded>
      </Card>
      {tables.data && !ends.source.needsNames && (
        <Checkbox value={draft.takesNew} onChange={(takesNew) => onChange({ takesNew })}>
          Include tables that are created later
        </Checkbox>
      )}
    </>
  );
}
