# Applies the fetched rows by key. One that was read before changes nothing, not even loaded_at.
type: transformation
pipeline:
  components:
    Changes:
      type: table-input
      parameters: {schema: raw, targetTable: customer_changes}
    Audit:
      type: calculator
      sources: [Changes]
      parameters:
        calculations: [["CURRENT_TIMESTAMP()", loaded_at]]
    Merge:
      type: table-update
      sources: [Audit]
      parameters:
        schema: raw
        targetTable: customers
        keyColumns: [id]
        whenMatched:
          - [input.is_deleted <> 0, Delete]
          - condition: >-
              input.updated_at <> target.updated_at
              OR input.name <> target.name
              OR input.email IS DISTINCT FROM target.email
            action: Update
        updateMapping: [[name], [email], [updated_at], [loaded_at]]
        whenNotMatched: input.is_deleted = 0
        insertMapping: [[id], [name], [email], [updated_at], [loaded_at]]
