package main

import (
	"strings"
	"testing"
)

// revenueInSQLite is what the demo's job should arrive at, in whole cents.
const revenueInSQLite = `
SELECT group_concat(printf('%s,%d,%d,%d.%02d', category, orders, items, cents / 100, cents % 100), char(10) ORDER BY category)
FROM (SELECT category, count(DISTINCT o.id) AS orders, sum(quantity) AS items,
             sum(quantity * CAST(round(unit_price * 100) AS INTEGER)) AS cents
      FROM order_lines AS l JOIN orders AS o ON o.id = l.order_id JOIN products AS p ON p.id = l.product_id
      WHERE status <> 'cancelled' GROUP BY category)`

func TestDemo(t *testing.T) {
	sh := newShell(t)
	expectRevenue := func(edit string) {
		t.Helper()
		var want string
		shop := sh.sqlite("millrace-demo/shop.db", edit)
		if err := shop.QueryRow(revenueInSQLite).Scan(&want); err != nil {
			t.Fatal(err)
		}
		sh.run(0, "demo")
		sh.expectRows(want, "--project", "millrace-demo", "FROM mart.revenue_by_category ORDER BY category")
	}
	first := sh.run(0, "demo").stdout
	sh.expectText(first, "Camping", "(5 rows)")
	expectRevenue("SELECT 1")

	commands := suggestions(first)
	if len(commands) < 3 {
		t.Fatalf("suggested: %q", commands)
	}
	for _, command := range commands {
		if !strings.Contains(command, "--serve") { // which does not end; the browser tests run it
			sh.paste(command)
		}
	}

	// Edits survive, in the data and in the files.
	sh.write("millrace-demo/millrace.yaml", "connections: {shop: 'sqlite:shop.db'}\nenvironments: {mine: {warehouse: 'duckdb:mine.duckdb'}}\n")
	expectRevenue("UPDATE orders SET status = 'cancelled' WHERE id < 500")
	sh.expectRows("80", "--on", "duckdb:millrace-demo/mine.duckdb", "SELECT count(*) FROM mart.dim_customer")
}
