package flow

import (
	"context"
	"path"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/storage"
	"github.com/millrace/millrace/internal/tunnel"
)

var fileIterator = func() orchestrate.Component {
	component := iterator(fileIteratorSpec, filePasses)
	checkIterator := component.Check
	component.Check = func(s *orchestrate.Step) error {
		if _, err := readFileSearch(s); err != nil {
			return err
		}
		return checkIterator(s)
	}
	return component
}()

var fileIteratorSpec = job.Spec{
	Type: "file-iterator", Title: "File Iterator",
	Help: "Runs the component that it wraps once for each file in a folder, in order of path. See [files](files.md).",
	Fields: []job.Field{
		{Key: "inputDataType", Help: "May be left out, as the URL decides. FTP, HDFS and Windows Fileshare are refused.", Choices: []job.Choice{
			{"Local", "File"}, {"S3", "Amazon S3"}, {"Google Cloud Storage", "Cloud Storage", "GCS"}, {"Azure Blob Storage", "Azure"}, {"SFTP"},
		}},
		// The vendor numbers the keys that it has derived from one label.
		{Key: "inputDataUrl", Locates: true, Aliases: []string{"inputDataUrl1", "inputDataUrl2"}, Required: true, Help: "The folder's path or URL; with SFTP, also a connection's name."},
		{Key: "recursive", Aliases: []string{"inputDataUrl3"}, Type: job.Flag, Help: "Looks in subfolders too."},
		{Key: "maxRecursionDepth", Type: job.Integer, Requires: "recursive", Help: "How many levels of subfolders. Left out, all."},
		{Key: "ignoreHidden", Type: job.Flag, Default: "Yes", Help: "Leaves out files and subfolders whose names start with a dot."},
		{Key: "filterRegex", Default: ".*", Help: "Must match the whole of a file's path within the folder."},
		{Key: "maxIterations", Type: job.Integer, Help: "Takes only so many of the matching files. Left out, all."},
		{Key: "variables", Type: job.Rows, Help: "The variables to set for each file.", Cells: []job.Field{
			{Key: "variable", Type: job.ScalarName, Assigns: true, Required: true, Help: "The variable that takes the value."},
			{Key: "attribute", Required: true, Help: "What to tell of the file.", Choices: []job.Choice{
				{"Filename"}, {"Subfolder"}, {"Base Folder"}, {"Last Modified"}, {"URL"}, {"Size"},
			}},
		}},
		{Key: "username", Help: "For SFTP: the user, if not in the URL."},
		{Key: "password", Type: job.Secret, Help: "For SFTP: the user's password."},
		{Key: "sftpKey", Type: job.Secret, Help: "For SFTP: the text of a private key."},
		{Key: "setHomeDirectoryAsRoot", Type: job.Flag, Default: "Yes", Help: "For SFTP: the URL's path starts in the user's home folder."},
		{Key: "domain", Type: job.Ignored},
	},
}

// fileSearch is which files a step asks for.
type fileSearch struct {
	at     storage.Folder
	reach  folder.Reach
	filter folder.Pattern
}

func readFileSearch(s *orchestrate.Step) (search fileSearch, err error) {
	for _, key := range []string{"maxRecursionDepth", "maxIterations"} {
		if s.Int(key) < 0 {
			return search, s.Errorf(key, "cannot be negative: leave it out for no limit")
		}
	}
	search.reach = folder.Reach{Depth: int(s.Int("maxRecursionDepth")), SkipHidden: s.Flag("ignoreHidden")}
	if s.Flag("recursive") && !s.Has("maxRecursionDepth") {
		search.reach.Depth = folder.Unlimited
	}
	if search.filter, err = folder.ParsePattern(s.Text("filterRegex")); err != nil {
		return search, s.Errorf("filterRegex", "%v", err)
	}
	if search.at, err = locateFolder(s); err != nil {
		return search, s.Errorf("inputDataUrl", "%v", err)
	}
	return search, nil
}

func locateFolder(s *orchestrate.Step) (at storage.Folder, err error) {
	text := s.Text("inputDataUrl")
	if s.Text("inputDataType") != "SFTP" || strings.Contains(text, "://") {
		at, err = s.Storage().Folder(text)
	} else {
		at, err = connectionFolder(s, text)
	}
	at.Login = tunnel.Login{User: s.Text("username"), Password: secret.NewValue(s.Text("password")), Key: secret.NewValue(s.Text("sftpKey"))}
	at.FromHome = s.Flag("setHomeDirectoryAsRoot")
	return at, err
}

func connectionFolder(s *orchestrate.Step, name string) (storage.Folder, error) {
	server, err := s.Services.Connection(name)
	if err != nil {
		return storage.Folder{}, err
	}
	at, err := folder.OnServer(server)
	return s.Storage().At(at), err
}

func filePasses(ctx context.Context, s *orchestrate.Step) (passes orchestrate.Passes, err error) {
	search, err := readFileSearch(s)
	if err != nil {
		return passes, err
	}
	files, err := search.at.List(ctx, search.reach)
	if err != nil {
		return passes, err
	}
	mapping := s.Rows("variables")
	for _, m := range mapping {
		passes.Variables = append(passes.Variables, m.Text("variable"))
	}
	for _, file := range files {
		if s.Has("maxIterations") && int64(len(passes.Rows)) == s.Int("maxIterations") {
			break
		}
		if matches, err := search.filter.Matches(file.Path); err != nil {
			return passes, s.Errorf("filterRegex", "%v", err)
		} else if !matches {
			continue
		}
		row := make([]string, len(mapping))
		for i, m := range mapping {
			row[i] = fileAttribute(search.at, file, m.Text("attribute"))
		}
		passes.Rows = append(passes.Rows, row)
	}
	return passes, nil
}

func fileAttribute(at storage.Folder, file folder.File, attribute string) string {
	subfolder, name := path.Split(file.Path)
	switch attribute {
	case "Subfolder":
		return strings.TrimSuffix(subfolder, "/")
	case "Base Folder":
		return at.String()
	case "Last Modified":
		return file.Modified.UTC().Format("2006-01-02T15:04:05.000Z")
	case "URL":
		return at.String() + file.Path
	case "Size":
		return strconv.FormatInt(file.Size, 10)
	}
	return name
}
