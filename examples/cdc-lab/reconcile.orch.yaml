# A DELETE in the source moves no timestamp. This finds such rows by their
# missing keys, which takes a whole scan: run it nightly.
type: orchestration
pipeline:
  components:
    # The next step runs only if every key has arrived.
    Keys:
      type: database-query
      transitions: {success: [Delete the rest]}
      parameters:
        connectionUrl: shop
        dataSource: customers
        dataSelection: [id]
        schema: raw
        targetTable: customer_keys
    Delete the rest:
      type: sql-executor
      parameters:
        sqlScript: DELETE FROM raw.customers WHERE id NOT IN (SELECT id FROM raw.customer_keys)
