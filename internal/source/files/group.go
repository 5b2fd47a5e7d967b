package files

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/fileset"
	"github.com/millrace/millrace/internal/storage"
)

// group is the files of one table, the latest last.
type group struct {
	table   string
	members []member
	// byName says that their names give that order.
	byName bool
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
	// firstSheets has the workbooks that were loaded when they had one sheet, and its name.
	firstSheets := map[string]string{}
	for name, t := range s.known {
		ask := s.ask(t.Name)
		if spellings[strings.ToLower(name)] = name; keepsRows(ask) {
			groupOf(name)
		}
		loaded, _ := parseBookmark(ask.Bookmark)
		for _, e := range loaded.Files {
			if len(e.Sheets) > 0 && e.Sheet == "" {
				firstSheets[e.Path] = e.Sheets[0]
			}
			if len(e.Sheets) > 0 && loaded.Settings == s.set.Digest() && s.sheets[[2]string{e.Path, e.Stamp}] == nil {
				s.sheets[[2]string{e.Path, e.Stamp}] = e.Sheets
			}
		}
	}
	files := map[*group][]fileset.File{}
	members := map[*group]map[string][]member{}
	for _, f := range listing.Files {
		sheets, err := s.sheetsOf(ctx, listing.Folder, f)
		if err != nil {
			return nil, err
		}
		for _, m := range membersOf(member{File: f, folder: listing.Folder}, sheets, firstSheets[f.Path]) {
			name := f.Table
			if m.sheet != "" && s.set.Table == "" {
				name += "_" + m.sheet
			}
			g := groupOf(name)
			if members[g] == nil {
				members[g] = map[string][]member{}
			}
			if members[g][f.Path] == nil {
				files[g] = append(files[g], f)
			}
			members[g][f.Path] = append(members[g][f.Path], m)
		}
	}
	for g, own := range files {
		g.byName = fileset.SortByAge(own)
		for _, f := range own {
			g.members = append(g.members, members[g][f.Path]...)
		}
	}
	return groups, nil
}

// membersOf lets the sheet that was once a workbook's only one keep the file's table.
func membersOf(file member, sheets []string, first string) []member {
	if file.sheets = sheets; len(sheets) <= 1 {
		return []member{file}
	}
	if i := slices.Index(sheets, first); i > 0 {
		file.sheets = slices.Concat([]string{first}, sheets[:i], sheets[i+1:])
	}
	var members []member
	for _, sheet := range file.sheets {
		if file.sheet = sheet; sheet == first {
			file.sheet = ""
		}
		members = append(members, file)
	}
	return members
}

// sheetsOf names the visible sheets that have data. It leaves a fault in the
// workbook for the survey to find, so that only its table fails.
func (s *Source) sheetsOf(ctx context.Context, in storage.Folder, f fileset.File) (sheets []string, err error) {
	_, byName := datafile.SplitName(f.Path)
	if byName != datafile.XLSX && s.set.Type != datafile.XLSX || s.set.Sheet != "" {
		return nil, nil
	}
	key := [2]string{f.Path, stampOf(f)}
	if sheets, seen := s.sheets[key]; seen {
		return sheets, nil
	}
	err = in.Read(ctx, f.Path, func(contents io.Reader) error {
		file, err := datafile.OpenFile(contents, f.Path, s.set.Hints)
		if err != nil {
			return err
		}
		defer file.Close()
		sheets = sheetsWithData(file)
		return nil
	})
	if ctx.Err() != nil || fault.IsTransient(err) {
		return nil, errors.Join(err, ctx.Err())
	}
	s.sheets[key] = sheets
	return sheets, nil
}

// sheetsWithData takes a sheet with nothing but a header for one, if it has several columns.
func sheetsWithData(file *datafile.File) (sheets []string) {
	book := file.Workbook()
	if book == nil {
		return nil
	}
	for _, name := range book.Sheets() {
		if book.Hides(name) {
			continue
		}
		table, err := file.Table(name)
		if err == nil && len(table.Columns) < 2 {
			_, err = table.Next()
		}
		if !errors.Is(err, io.EOF) {
			sheets = append(sheets, name)
		}
	}
	return sheets
}
