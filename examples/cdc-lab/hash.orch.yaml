# Keeps up with a table that has no timestamp, by comparing a hash of each row.
type: orchestration
pipeline:
  components:
    Create:
      type: sql-executor
      transitions: {success: [Compare]}
      parameters:
        sqlScript: |
          CREATE TABLE IF NOT EXISTS raw.products (
            id INT, name VARCHAR, note VARCHAR, price NUMBER(8,2), row_hash VARCHAR, loaded_at TIMESTAMP_TZ
          )
    Compare:
      type: run-transformation
      parameters: {transformationJob: hash.tran.yaml}
