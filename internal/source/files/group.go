package files

import (
	"context"
	"strings"

	"github.com/millrace/millrace/internal/fileset"
	"github.com/millrace/millrace/internal/storage"
)

// group is the files of one table, the latest last.
type group struct {
	table   string
	members []member
	order   fileset.Order
}

// member is a file, or a sheet of one.
type member struct {
	fileset.File
	folder storage.Folder
	// sheet is blank for a workbook's only sheet with data, so that it may be renamed.
	sheet  string
	sheets []string
}

func (m member) place() place { return place{m.Path, m.sheet} }

func (m member) String() string {
	if m.sheet != "" {
		return m.folder.URL(m.Path) + " (sheet " + m.sheet + ")"
	}
	return m.folder.URL(m.Path)
}

// group sorts the listed files into tables, and adds the tables that outlast their files.
func (s *Source) group(ctx context.Context, listing fileset.Listing) (map[string]*group, error) {
	groups, spellings := map[string]*group{}, map[string]string{}
	groupOf := func(name string) *group {
		if first, seen := spellings[strings.ToLower(name)]; seen {
			name = first
		}
		if groups[name] == nil {
			groups[name], spellings[strings.ToLower(name)] = &group{table: name}, name
		}
		return groups[name]
	}
	for name, t := range s.known {
		if spellings[strings.ToLower(name)] = name; keepsRows(s.ask(t.Name)) {
			groupOf(name)
		}
	}
	mainSheets := s.recallWorkbooks()
	for _, f := range listing.Files {
		members, err := s.membersOf(ctx, member{File: f, folder: listing.Folder}, mainSheets)
		if err != nil {
			return nil, err
		}
		for _, m := range members {
			name := f.Table
			if m.sheet != "" && s.set.Table == "" {
				name += "_" + m.sheet
			}
			g := groupOf(name)
			g.members = append(g.members, m)
		}
	}
	for _, g := range groups {
		g.order = fileset.SortByAge(g.members, func(m member) fileset.File { return m.File })
	}
	return groups, nil
}
