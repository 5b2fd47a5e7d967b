package components

import "testing"

func TestAggregate(t *testing.T) {
	s := newShop(t)
	s.gives(`{type: aggregate, sources: orders, parameters: {aggregations:
      [[qty, Sum], [qty, Count], [qty, Count Distinct], [qty, Average], [QTY, Min], [qty, max, most]]}}`,
		"[sum_qty count_qty count_distinct_qty avg_qty min_QTY most] [[10 4 3 2.5 1 5]]")
	s.gives(`{type: aggregate, sources: orders, parameters: {groupings: customer, groupingType: Group By Rollup, aggregations: [[qty, Sum]]}}`,
		"[customer sum_qty] [[1 3] [2 2] [9 5] [ 10]]")
	s.refuses(`{type: aggregate, sources: orders}`, "add a grouping")
}
