package files

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file matches the columns of a table's files.

// nameFields keeps each JSON field in its column. A file by itself names a.b otherwise if it has a_b too.
func (p *plan) nameFields() {
	fields := map[int]string{}
	maps.Copy(fields, p.last.Fields)
	p.next.Fields = fields
	for _, piece := range p.pieces {
		taken := map[string]bool{}
		for _, c := range piece.columns {
			if name, known := fields[c.Field]; known {
				if taken[strings.ToLower(name)] {
					p.refuse("%s has two fields that earlier files have put into the one column %s; rename one of them", piece.member, name)
				}
				taken[strings.ToLower(name)] = true
			}
		}
		own := *piece.survey // which other plans share
		own.columns, piece.survey = slices.Clone(own.columns), &own
		for i, c := range own.columns {
			if c.Field == 0 {
				continue
			}
			if _, known := fields[c.Field]; !known {
				if fields[c.Field] = c.Name; taken[strings.ToLower(c.Name)] {
					fields[c.Field] += fmt.Sprintf("_%04x", uint16(c.Field))
					p.note("%s: a new field is the column %s, since another has the name %s", piece.member, fields[c.Field], c.Name)
				}
			}
			if own.columns[i].Name = fields[c.Field]; fields[c.Field] != c.Name {
				own.remarks = slices.DeleteFunc(slices.Clone(own.remarks), func(remark string) bool { return strings.Contains(remark, "the column "+c.Name+",") })
			}
		}
	}
}

// requireKinship refuses a file that only its name puts into the table, as iso_4217.csv beside iso_3166.csv.
func (s *Source) requireKinship(p *plan) {
	if s.set.Table != "" {
		return
	}
	names := map[string]bool{}
	if p.recopy == "" && len(p.next.Files) > len(p.pieces) { // other files have given the table its columns
		for _, c := range p.table.Columns {
			names[strings.ToLower(c.Name)] = true
		}
	}
	for _, piece := range p.pieces {
		own := piece.columns[min(piece.partitions, len(piece.columns)):]
		if len(names) > 0 && len(own) > 0 && !slices.ContainsFunc(own, func(c surveyed) bool { return names[strings.ToLower(c.Name)] }) {
			p.refuse("%s has no column in common with the other files of the table; if it is a table of its own, rename it or sync it by its path, and if not, set %s",
				piece.member, s.set.Setting("table", p.group.table))
		}
		for _, c := range own {
			names[strings.ToLower(c.Name)] = true
		}
	}
}
