name: cdc-lab
sqlDialect: snowflake
connections:
  shop: mysql://reader:${secret.shop_password}@127.0.0.1:3306/shop
mail: {host: localhost, port: 1025, security: none, from: jobs@example.com}
environments:
  dev: {warehouse: "duckdb:.millrace/warehouse.duckdb"}
