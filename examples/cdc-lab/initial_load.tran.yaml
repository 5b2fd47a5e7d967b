# Copies the customers once. Run it again to start over.
type: transformation
pipeline:
  components:
    Customers:
      type: table-input
      parameters:
        connection: shop
        query: SELECT id, name, email, updated_at FROM customers WHERE NOT is_deleted
    Audit:
      type: calculator
      sources: [Customers]
      parameters:
        calculations: [["CURRENT_TIMESTAMP()", loaded_at]]
    Write:
      type: rewrite-table
      sources: [Audit]
      parameters: {schema: raw, targetTable: customers}
