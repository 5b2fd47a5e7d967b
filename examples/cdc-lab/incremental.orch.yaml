# Fetches the customers that have changed, and merges them. Run it every few minutes.
type: orchestration
pipeline:
  components:
    # A row can commit later than its time says, so five minutes are read again.
    Watermark:
      type: query-to-scalar
      transitions: {success: [Extract], failure: [Tell the team]}
      parameters:
        query: |
          SELECT COALESCE(TO_CHAR(DATEADD(minute, -5, MAX(updated_at)), 'YYYY-MM-DD HH24:MI:SS'), '1970-01-01') AS since
          FROM raw.customers
        scalarVariableMapping: [[watermark, since]]
    Extract:
      type: database-query
      transitions: {success: [Merge], failure: [Tell the team]}
      parameters:
        connectionUrl: shop
        sqlQuery: SELECT * FROM customers WHERE updated_at >= '${watermark}'
        schema: raw
        targetTable: customer_changes
        loadOptions: {trimStringColumns: Off}
    Merge:
      type: run-transformation
      transitions: {failure: [Tell the team]}
      parameters: {transformationJob: merge.tran.yaml}
    Tell the team:
      type: send-email
      transitions: {unconditional: [Fail]}
      parameters:
        toRecipients: [data-team@example.com]
        subject: "${job_name} failed"
        message: |
          Run ${run_history_id} failed at ${timestamp}:
          ${error_message}
    Fail:
      type: end-failure
  variables:
    watermark: ""
