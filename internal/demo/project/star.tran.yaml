# Builds two dimensions, a fact table and a summary in the schema mart. Each
# rewrite-table becomes one query, which runs inside the warehouse.
type: transformation
version: "1.0"
pipeline:
  components:
    Customers:
      type: table-input
      parameters: {schema: raw, targetTable: customers, columnNames: [id, name, country, joined_on]}
    Write dim_customer:
      type: rewrite-table
      sources: [Customers]
      parameters: {schema: mart, targetTable: dim_customer}

    Products:
      type: table-input
      parameters: {schema: raw, targetTable: products, columnNames: [id, name, category]}
    Write dim_product:
      type: rewrite-table
      sources: [Products]
      parameters: {schema: mart, targetTable: dim_product}

    Orders:
      type: table-input
      parameters: {schema: raw, targetTable: orders, columnNames: [id, customer_id, ordered_at, status]}
    Not cancelled:
      type: filter
      sources: [Orders]
      parameters:
        filterConditions:
          - [status, Not, Equal to, cancelled]
    Lines:
      type: table-input
      parameters: {schema: raw, targetTable: order_lines, columnNames: [order_id, product_id, quantity, unit_price]}
    Sold lines:
      type: join
      sources: [Lines, Not cancelled]
      parameters:
        mainTable: Lines
        mainTableAlias: l
        joins:
          - [Not cancelled, o, Inner]
        joinExpressions:
          - ['"l"."order_id" = "o"."id"']
        columnMappings:
          - [l.order_id, order_id]
          - [o.ordered_at, ordered_at]
          - [o.customer_id, customer_id]
          - [l.product_id, product_id]
          - [l.quantity, quantity]
          - [l.unit_price, unit_price]
    Sales:
      type: calculator
      sources: [Sold lines]
      parameters:
        includeInputColumns: "Yes"
        calculations:
          - ['"quantity" * "unit_price"', amount]
    Write fact_sales:
      type: rewrite-table
      sources: [Sales]
      parameters: {schema: mart, targetTable: fact_sales}

    Sales with category:
      type: join
      sources: [Sales, Products]
      parameters:
        mainTable: Sales
        mainTableAlias: s
        joins:
          - [Products, p, Inner]
        joinExpressions:
          - ['"s"."product_id" = "p"."id"']
        columnMappings:
          - [p.category, category]
          - [s.order_id, order_id]
          - [s.quantity, quantity]
          - [s.amount, amount]
    Totals:
      type: aggregate
      sources: [Sales with category]
      parameters:
        groupings: [category]
        aggregations:
          - [order_id, Count Distinct, orders]
          - [quantity, Sum, items]
          - [amount, Sum, revenue]
    Write revenue_by_category:
      type: rewrite-table
      sources: [Totals]
      parameters: {schema: mart, targetTable: revenue_by_category}
design:
  components:
    Orders:
      position: {x: 0, y: 0}
    Not cancelled:
      position: {x: 120, y: 0}
    Lines:
      position: {x: 120, y: 136}
    Sold lines:
      position: {x: 240, y: 0}
    Sales:
      position: {x: 360, y: 0}
    Write fact_sales:
      position: {x: 480, y: 0}
    Products:
      position: {x: 360, y: 136}
    Sales with category:
      position: {x: 480, y: 136}
    Totals:
      position: {x: 600, y: 136}
    Write revenue_by_category:
      position: {x: 720, y: 136}
    Write dim_product:
      position: {x: 480, y: 272}
    Customers:
      position: {x: 120, y: 272}
    Write dim_customer:
      position: {x: 240, y: 272}
