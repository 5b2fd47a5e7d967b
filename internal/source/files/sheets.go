package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/datafile"
)

// recallWorkbooks learns the sheets of those that were loaded, which spares
// opening them. For each it gives the sheet that has the file's own table, or "".
func (s *Source) recallWorkbooks() (mainSheets map[string]string) {
	mainSheets = map[string]string{}
	for _, t := range s.known {
		loaded, _ := parseBookmark(s.ask(t.Name).Bookmark)
		for _, e := range loaded.Files {
			if len(e.Sheets) == 0 {
				continue
			}
			if e.Sheet == "" {
				mainSheets[e.Path] = e.Sheets[0]
			} else if _, found := mainSheets[e.Path]; !found {
				mainSheets[e.Path] = ""
			}
			if key := (version{e.Path, e.Stamp}); loaded.Settings == s.set.Digest() && s.sheets[key] == nil {
				s.sheets[key] = e.Sheets
			}
		}
	}
	return mainSheets
}

// membersOf gives a workbook's sheets, or else the file. A sheet keeps its table when others come and go.
func (s *Source) membersOf(ctx context.Context, file member, mainSheets map[string]string) (members []member, _ error) {
	sheets, err := s.sheetsOf(ctx, file)
	main, known := mainSheets[file.Path]
	if file.sheets = sheets; len(sheets) == 0 || len(sheets) == 1 && (!known || main != "") {
		return []member{file}, err
	}
	if i := slices.Index(sheets, main); i > 0 {
		file.sheets = slices.Concat([]string{main}, sheets[:i], sheets[i+1:])
	}
	for _, sheet := range file.sheets {
		if file.sheet = sheet; sheet == main {
			file.sheet = ""
		}
		members = append(members, file)
	}
	return members, nil
}

// sheetsOf names the visible sheets that have data. It leaves a fault in the
// workbook for the survey to find, so that only its table fails.
func (s *Source) sheetsOf(ctx context.Context, m member) (sheets []string, err error) {
	_, byName := datafile.SplitName(m.Path)
	if byName != datafile.XLSX && s.set.Type != datafile.XLSX || s.set.Sheet != "" {
		return nil, nil
	}
	key := version{m.Path, stampOf(m.File)}
	if sheets, seen := s.sheets[key]; seen {
		return sheets, nil
	}
	err = m.folder.Read(ctx, m.Path, func(contents io.Reader) error {
		file, err := datafile.OpenFile(contents, m.Path, s.set.Hints)
		if err != nil {
			return err
		}
		defer file.Close()
		if book := file.Workbook(); book != nil {
			sheets = slices.DeleteFunc(book.Sheets(), func(name string) bool { return book.Hides(name) || !hasData(file, name) })
		}
		return nil
	})
	if _, inContents := errors.AsType[*datafile.RowError](err); err != nil && !inContents && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return nil, blame(m, err)
	}
	s.sheets[key] = sheets
	return sheets, nil
}

var notesName = regexp.MustCompile(`(?i)^(notes?|read ?me|info|about|cover|instructions)$`)

// hasData takes one column for data unless it is a lone cell or some lines of prose.
func hasData(file *datafile.File, sheet string) bool {
	table, err := file.Table(sheet)
	if err != nil {
		return true
	}
	named := slices.DeleteFunc(slices.Clone(table.Columns), func(h datafile.Heading) bool { return h.Unnamed && table.HasHeader })
	if len(named) != 1 {
		return len(named) > 1
	}
	_, err = table.Next()
	return !errors.Is(err, io.EOF) && !notesName.MatchString(sheet) && strings.Count(named[0].Name, " ") < 2
}
