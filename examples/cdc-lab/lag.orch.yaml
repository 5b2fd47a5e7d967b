# Shows the age of the newest change in the warehouse. It also grows while the source is idle.
type: orchestration
pipeline:
  components:
    Measure:
      type: query-to-scalar
      transitions: {success: [Show]}
      parameters:
        query: SELECT DATEDIFF(minute, MAX(updated_at), CURRENT_TIMESTAMP()) AS lag FROM raw.customers
        scalarVariableMapping: [[lag_minutes, lag]]
    Show:
      type: print-variables
      parameters: {variablesToPrint: [lag_minutes]}
  variables:
    lag_minutes: {metadata: {type: NUMBER}}
