package fileset

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/storage"
)

const wildcards = "*?[{"

// Listing is the files of a set at one moment.
type Listing struct {
	// Folder holds them, and their paths start there.
	Folder storage.Folder
	Files  []File
	// PassedOver has the paths whose names are not those of data files.
	PassedOver []string
}

// File is a data file, and the name of the table that it belongs to.
type File struct {
	folder.File
	Table string
}

// leftovers are the names that programs give to what is hidden, unfinished or a
// mere marker, or to a folder of such files.
var leftovers = regexp.MustCompile(`(?i)(^|/)(\.|~\$|_(success|committed|started|metadata|common_metadata|temporary|delta_log|spark_metadata|_macosx))|` +
	`(\.(tmp|temp|part|partial|filepart|crdownload|crc|bak|swp|inprogress)|~|_\$folder\$|(^|/)(thumbs\.db|desktop\.ini))$`)

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// unescapedIfAbsent reads a file:// URL's path as browsers write it, unless the name is so.
func unescapedIfAbsent(name string) string {
	if plain, err := url.PathUnescape(name); err == nil && !exists(name) && (exists(plain) || !exists(path.Dir(name)) && exists(path.Dir(plain))) {
		return plain
	}
	return name
}

// splitGlob cuts the path before the first segment with a wildcard. What exists
// on this machine under its very name has none.
func (s Set) splitGlob() (start, pattern string) {
	segments := strings.Split(s.Path, "/")
	for i, segment := range segments {
		if strings.ContainsAny(segment, wildcards) && !exists(strings.Join(segments[:i+1], "/")) {
			return strings.Join(segments[:i], "/") + "/", strings.TrimSuffix(strings.Join(segments[i:], "/"), "/")
		}
	}
	return s.Path, ""
}

func (s Set) checkGlob() error {
	start, pattern := s.splitGlob()
	if strings.Contains(pattern, "*") && !doublestar.ValidatePattern(pattern) {
		return fault.Usagef(`the pattern %s has a bracket that is not closed; write \[ for the character itself`, pattern)
	}
	if _, err := folder.Parse(start, s.Store.Dir); err != nil {
		return fault.Usagef("a wildcard cannot stand in a bucket's name")
	}
	return nil
}

// List finds the files, in order of path. The store must have its Cloud.
func (s Set) List(ctx context.Context) (l Listing, err error) {
	start, pattern := s.splitGlob()
	name := pattern
	if pattern == "" {
		l.Folder, name, err = s.Store.Split(start)
	} else {
		l.Folder, err = s.Store.Folder(start)
	}
	if err != nil {
		return l, err
	}
	reach := folder.Reach{Depth: folder.Unlimited, Prefix: literalStart(strings.SplitN(name, "/", 2)[0], pattern != "")}
	if strings.Contains(pattern, "*") && !strings.Contains(pattern, "**") {
		reach.Depth = strings.Count(pattern, "/")
	}
	reach.SkipHidden = !strings.HasPrefix(name, ".")
	found, err := l.Folder.List(ctx, reach)
	if errors.Is(err, fs.ErrNotExist) && !strings.Contains(s.Path, "://") && !exists(l.Folder.String()) {
		return l, fault.Usagef("there is no folder %s; check the path", l.Folder)
	} else if err != nil {
		return l, err
	}
	if i := slices.IndexFunc(found, func(f folder.File) bool { return f.Path == name }); i >= 0 {
		stem, _ := datafile.SplitName(name)
		l.Files = []File{{File: found[i], Table: s.tableOr(stem)}}
		return l, nil
	}
	s.choose(&l, found, name, pattern)
	return l, nil
}

func literalStart(segment string, isPattern bool) string {
	if i := strings.IndexAny(segment, wildcards+`\`); isPattern && i >= 0 {
		return segment[:i]
	}
	return segment
}

// choose takes the files within the named folder or, if there are none, those that match the pattern.
func (s Set) choose(l *Listing, found []folder.File, name, pattern string) {
	within := func(f folder.File) bool { return name == "" || strings.HasPrefix(f.Path, name+"/") }
	if slices.ContainsFunc(found, within) {
		pattern = ""
	}
	// A pattern that spells out its extension asks for just such files.
	extension := path.Ext(pattern)
	takesAll := s.Type != "" || extension != "" && !strings.ContainsAny(extension, "*?")
	for _, f := range found {
		if pattern == "" && !within(f) || pattern != "" && !doublestar.MatchUnvalidated(pattern, f.Path) || leftovers.MatchString(f.Path) {
			continue
		}
		_, fileType := datafile.SplitName(f.Path)
		if fileType == "" && !takesAll || pattern == "" && s.Type != "" && fileType != "" && fileType != s.Type {
			l.PassedOver = append(l.PassedOver, f.Path)
			continue
		}
		l.Files = append(l.Files, File{File: f, Table: s.tableOr(tableOf(l.Folder.String()+f.Path, pattern))})
	}
}

func (s Set) tableOr(name string) string {
	if s.Table != "" {
		return s.Table
	}
	return name
}
