package server

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/workspace"
)

func (s *Server) addFiles() {
	const tag, one = "Files", V1 + "/files/{path}"
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/files", Access: Viewer, ID: "list-files", Tag: tag, Summary: "List the working tree"}, s.listFiles)
	RegisterStream(s, Route{Path: V1 + "/file-events", Access: Viewer, ID: "watch-files", Tag: tag, Summary: "Hear of each file that changes on the disk"},
		map[string]any{"tree": fileTree{}, "file": workspace.FileEvent{}}, s.watchFiles)
	Register(s, Route{Method: http.MethodGet, Path: one, Access: Editor, ID: "get-file", Tag: tag, Summary: "Read a file"}, s.readFile)
	Register(s, Route{Method: http.MethodPut, Path: one, Access: Editor, ID: "save-file", Tag: tag, Summary: "Create a file, or replace a version of it", MaxBody: maxDraftBody}, s.saveFile)
	Register(s, Route{Method: http.MethodDelete, Path: one, Access: Editor, ID: "delete-file", Tag: tag, Summary: "Delete a file, or an empty folder"}, s.deleteFile)
	Register(s, Route{Method: http.MethodPost, Path: one + "/move", Access: Editor, ID: "move-file", Tag: tag, Summary: "Move a file or a folder"}, s.moveFile)
	Register(s, Route{Method: http.MethodPut, Path: V1 + "/folders/{path}", Access: Editor, ID: "create-folder", Tag: tag, Summary: "Create a folder"}, s.createFolder)
}

// FilePath is the part of an input that names a file.
type FilePath struct {
	Path string `path:"path" doc:"In the project, with each / as %2F"`
}

// IfMatch is the part of an input that names what it replaces.
type IfMatch struct {
	IfMatch string `header:"If-Match" doc:"The version that was read, or * for any"`
}

// version takes an ETag that a proxy has made weak, too.
func (in IfMatch) version() string { return strings.Trim(strings.TrimPrefix(in.IfMatch, "W/"), `"`) }

// Versioned is a Reply about a file.
type Versioned[T any] struct {
	ETag string `header:"ETag"`
	Body T
}

func versioned[T any](version string, body T, err error) (*Versioned[T], error) {
	if err != nil {
		return nil, err
	}
	if version != "" {
		version = `"` + version + `"`
	}
	return &Versioned[T]{version, body}, nil
}

type fileTree struct {
	Files     []workspace.FileEntry `json:"files"`
	Truncated bool                  `json:"truncated" doc:"Whether the deepest are left out, for being too many"`
}

// visible reports whether the caller may see an entry. Others than editors get no version, against which guesses at a password could be tried.
func visible(ctx context.Context, entry *workspace.FileEntry) bool {
	if isEditor(ctx) {
		return true
	}
	entry.Version = ""
	return entry.Kind != workspace.OtherFile
}

func treeFor(ctx context.Context, entries []workspace.FileEntry, truncated bool) fileTree {
	tree := fileTree{[]workspace.FileEntry{}, truncated}
	for _, entry := range entries {
		if visible(ctx, &entry) {
			tree.Files = append(tree.Files, entry)
		}
	}
	return tree
}

func (s *Server) listFiles(ctx context.Context, _ *struct{}) (*Reply[fileTree], error) {
	entries, truncated, err := s.files().List()
	return reply(treeFor(ctx, entries, truncated), err)
}

func (s *Server) watchFiles(context.Context, *struct{}) (Feed, error) {
	entries, truncated, err := s.files().List()
	return func(ctx context.Context, send Send) error {
		if err := send("tree", treeFor(ctx, entries, truncated)); err != nil {
			return err
		}
		return s.files().Watch(ctx, entries, min(s.Pulse, time.Second), func(event workspace.FileEvent) error {
			if !visible(ctx, &event.FileEntry) {
				return nil
			}
			return send("file", event)
		})
	}, err
}

// FileContents has one of its keys.
type FileContents struct {
	Text   *string `json:"text,omitempty" nullable:"false"`
	Base64 []byte  `json:"base64,omitempty" doc:"In place of text, for what is not UTF-8"`
}

type fileVersion struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

type fileRead struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	FileContents
}

func (s *Server) readFile(_ context.Context, in *FilePath) (*Versioned[fileRead], error) {
	file, err := s.files().Read(in.Path)
	read := fileRead{file.Path, file.Version, FileContents{Base64: file.Contents}}
	if utf8.Valid(file.Contents) && bytes.IndexByte(file.Contents, 0) < 0 {
		read.FileContents = FileContents{Text: new(string(file.Contents))}
	}
	return versioned(file.Version, read, err)
}

func (s *Server) saveFile(_ context.Context, in *struct {
	FilePath
	IfMatch
	Body FileContents
}) (*Versioned[fileVersion], error) {
	contents := in.Body.Base64
	if (in.Body.Text == nil) == (contents == nil) {
		return nil, fault.Usagef("give either text or base64")
	} else if contents == nil {
		contents = []byte(*in.Body.Text)
	}
	file, err := s.files().Update(in.Path, in.version(), func(workspace.File) ([]byte, error) { return contents, nil })
	return versioned(file.Version, fileVersion{file.Path, file.Version}, err)
}

func (s *Server) deleteFile(_ context.Context, in *struct {
	FilePath
	IfMatch
}) (*struct{}, error) {
	return nil, s.files().Delete(in.Path, in.version())
}

type fileMove struct {
	To string `json:"to" doc:"A path that is free"`
}

func (s *Server) moveFile(ctx context.Context, in *struct {
	FilePath
	IfMatch
	Body fileMove
}) (*struct{}, error) {
	Note(ctx, "to %s", in.Body.To)
	return nil, s.files().Move(in.Path, cmp.Or(in.version(), workspace.Any), in.Body.To) // a move loses nothing
}

func (s *Server) createFolder(_ context.Context, in *FilePath) (*struct{}, error) {
	return nil, s.files().MakeFolder(in.Path)
}
