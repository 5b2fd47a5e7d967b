package replicate

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// Layout is how the replica's tables are made. It is sent by the API.
type Layout struct {
	Tables []TableLayout `json:"tables"`
}

// TableLayout is one replica table.
type TableLayout struct {
	Name    string         `json:"name"`
	Write   sink.WriteMode `json:"write"`
	Key     []string       `json:"key"`
	Columns []ColumnLayout `json:"columns"`
}

// ColumnLayout is a column of the source, of the replica, or of both.
type ColumnLayout struct {
	Name string `json:"name"`
	// SourceType is blank for a column that the source has dropped.
	SourceType string `json:"sourceType,omitempty"`
	// Target and TargetType are blank for one that is excluded or not adopted.
	Target     string `json:"target,omitempty"`
	TargetType string `json:"targetType,omitempty"`
	Masked     bool   `json:"masked,omitempty"`
}

// Layout gives the tables that have been copied, as of the last commit. It does not need the source.
func (s *Sync) Layout(ctx context.Context) (*Layout, error) {
	e := &ends{Sync: s}
	defer e.close()
	if err := e.openSink(ctx); err != nil {
		return nil, err
	}
	targetType := change.Type.String
	if typed, ok := e.sink.(sink.Typed); ok {
		targetType = typed.TypeName
	}
	layout := &Layout{Tables: []TableLayout{}}
	for _, t := range e.state.Tables {
		if t.Published {
			layout.Tables = append(layout.Tables, layoutOf(t, targetType))
		}
	}
	return layout, nil
}

// layoutOf has the source's columns in their order, and then those that only the replica has.
func layoutOf(t *sink.Table, targetType func(change.Type) string) TableLayout {
	columns := make([]ColumnLayout, len(t.Source.Columns))
	for i, c := range t.Source.Columns {
		columns[i] = ColumnLayout{Name: c.Name, SourceType: typeName(c.Type)}
	}
	for _, c := range t.Columns {
		i := slices.IndexFunc(columns, func(known ColumnLayout) bool { return known.Name == c.Name })
		if i < 0 {
			i, columns = len(columns), append(columns, ColumnLayout{Name: c.Name})
		}
		columns[i].Target, columns[i].TargetType, columns[i].Masked = c.Target, targetType(c.Type), c.Masked
	}
	return TableLayout{Name: t.Source.Name.String(), Write: t.Write, Key: append([]string{}, t.Key...), Columns: columns}
}
