//go:build !lite

package main

import (
	"io"
	"testing"

	"github.com/millrace/millrace/e2e/standin"
	"github.com/millrace/millrace/internal/folder"
)

func TestFilesInBuckets(t *testing.T) {
	for bucket, start := range standin.Buckets {
		t.Run(bucket[:2], func(t *testing.T) {
			sh, started := newShell(t), start(t)
			sh.write("millrace.yaml", started.Project(started.Endpoint))
			at, err := folder.Parse(bucket, "")
			sh.must(err)
			put := func(name, contents string) {
				sh.must(cloudClient(started.Access).WriteFile(t.Context(), at, name, func(w io.Writer) error {
					_, err := io.WriteString(w, contents)
					return err
				}))
			}
			put("in/orders_1.csv", "id\n1\n")
			put("in/2026/orders_2.jsonl", `{"id":2}`)
			put("inner/a #1 [5%]?.csv", "id\n9\n")
			sh.expectEmitted("orders=2", "--from", bucket+"/in")
			put("in/orders_1.csv", "id\n1\n")
			sh.expectEmitted("orders=0", "--from", bucket+"/in")
			put("in/orders_1.csv", "id\n3\n")
			sh.run(0, "sync", "--from", bucket+"/in")
			sh.expectRows("2\n3", "select id from orders order by id")

			sh.expectEmitted("orders=1", "--from", bucket+"/*/**/*.jsonl", "--schema", "glob")
			sh.expectEmitted("a #1 [5%]?=1", "--from", bucket+"/inner/a #1 [5%]?.csv")
			sh.expectText(sh.run(2, "sync", "--from", bucket+"/absent/").stderr, "no data file is at "+bucket+"/absent/")
		})
	}
}
