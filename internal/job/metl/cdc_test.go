package metl_test

import (
	"testing"

	old "github.com/millrace/millrace/internal/job/metl/metltest"
)

func TestTheSharedJobsForChangeFilesBecomeComponents(t *testing.T) {
	url, kind := old.One(2, "Cloud Storage URL", "s3://lake/"), old.One(3, "Transformation Type", "Change Log")
	im := convert(t, old.Object{"export.json": old.Export(old.Object{"etl": old.Orchestration("main",
		old.Component(71, "All", url, kind, old.Rows(4, "Primary Key Override", "shop|public|items|id")),
		old.Component(72, "One", url, kind, old.One(4, "source_table", "items")),
		old.Component(73, "Raw", url, old.One(3, "External Table", "events")))})})
	const file, components = "etl/main.orch.yaml", "pipeline/components/"
	im.has(file, components+"All", `{type: sync-all-tables, parameters: {componentName: All, cloudStorageUrl: "s3://lake/",
  transformationType: Change Log, primary_key_override: [[shop, public, items, id]]}}`)
	im.has(file, components+"One/type", "sync-single-table")
	im.has(file, components+"Raw/type", "create-or-refresh-external-table")
}
