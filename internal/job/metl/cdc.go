package metl

import "slices"

// cdcJob tells a call of one of the vendor's shared jobs for change files, which are components here.
func cdcJob(c oldComponent) *componentType {
	has := func(title string) bool {
		return slices.ContainsFunc(c.settings(), func(p entry[parameter]) bool { return squeeze(p.value.Name) == squeeze(title) })
	}
	slots := []slot{rows(0, "Primary Key Override", "primary_key_override")}
	switch {
	case !has("Cloud Storage URL"):
	case has("Transformation Type") && has("Source Table"):
		return &componentType{name: "sync-single-table", slots: slots}
	case has("Transformation Type"):
		return &componentType{name: "sync-all-tables", slots: slots}
	case has("External Table"):
		return &componentType{name: "create-or-refresh-external-table"}
	}
	return nil
}
