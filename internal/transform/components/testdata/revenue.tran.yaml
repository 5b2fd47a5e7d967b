type: "transformation"
version: "1.0"
pipeline:
  components:
    orders:
      type: "table-input"
      parameters:
        componentName: "orders"
        database: "[Environment Default]"
        schema: "[Environment Default]"
        targetTable: "orders"
        columnNames: ["id", "customer", "qty", "price"]
        timeOffset:
    Customers:
      type: "table-input"
      parameters: {targetTable: "customers"}
    Join:
      type: "join"
      sources: ["Customers", "orders"]
      parameters:
        mainTable: "orders"
        mainTableAlias: "o"
        joins:
        - - "Customers"
          - "c"
          - "Left"
        joinExpressions:
        - - "\"o\".\"customer\" = \"c\".\"id\""
          - "o_Left_c"
        columnMappings: [["c.name", "name"], ["o.qty", "qty"], ["o.price", "price"]]
    Amounts:
      type: "calculator"
      sources: ["Join"]
      parameters:
        includeInputColumns: "Yes"
        calculations: [["qty * price", "amount"], ["amount * 2", "doubled"]]
    Named:
      type: "filter"
      sources: ["Amounts"]
      parameters:
        filterConditions: [["name", "Not", "Null or blank", "stale"], ["qty", "Is", "Greater than", "0"]]
        combineCondition: "AND"
    Totals:
      type: "aggregate"
      sources: ["Named"]
      parameters:
        groupings: ["name"]
        aggregations: [["amount", "Sum"], ["doubled", "Max"]]
    Save:
      type: "rewrite-table"
      sources: ["Totals"]
      parameters:
        warehouse: "[Environment Default]"
        schema: "mart"
        targetTable: "revenue"
        orderBy: [["sum_amount", "Descending"]]
