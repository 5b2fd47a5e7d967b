type: transformation
pipeline:
  components:
    Products:
      type: table-input
      parameters: {connection: shop, targetTable: products}
    # Unlike a hash of joined text, this tells NULL from '' and (ab, c) from (a, bc).
    Hashed:
      type: row-hash
      sources: [Products]
    Stored:
      type: table-input
      parameters: {schema: raw, targetTable: products, columnNames: [id, row_hash]}
    Compared:
      type: detect-changes
      sources: [Stored, Hashed]
      parameters:
        masterTable: Stored
        matchKeys: [id]
        compareColumns: [row_hash]
        outputColumnMapping: [[compare_name, name], [compare_note, note], [compare_price, price], [compare_row_hash, row_hash]]
        indicatorColumn: change
    Changed:
      type: filter
      sources: [Compared]
      parameters:
        filterConditions: [[change, Not, Equal to, I]]
    Audit:
      type: calculator
      sources: [Changed]
      parameters:
        calculations: [["CURRENT_TIMESTAMP()", loaded_at]]
    Merge:
      type: table-update
      sources: [Audit]
      parameters:
        schema: raw
        targetTable: products
        keyColumns: [id]
        whenMatched: [["input.change = 'D'", Delete], [<none>, Update]]
        updateMapping: [[name], [note], [price], [row_hash], [loaded_at]]
        insertMapping: [[id], [name], [note], [price], [row_hash], [loaded_at]]
