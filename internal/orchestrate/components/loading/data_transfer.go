package loading

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/storage"
	"github.com/millrace/millrace/internal/tunnel"
)

var storageTypes = []job.Choice{{"Local", "File"}, {"S3", "Amazon S3"}, {"Google Cloud Storage", "Cloud Storage", "GCS"}, {"Azure Blob Storage", "Azure"}, {"SFTP"}}

var dataTransfer = orchestrate.Component{
	Spec: job.Spec{
		Type: "data-transfer-object", Aliases: []string{"data-transfer"}, Kind: job.Orchestration, Title: "Data Transfer",
		Help: "Copies one file, and may unpack or compress it on the way. See [files](files.md#copying-a-file).",
		Fields: slices.Concat([]job.Field{
			{Key: "sourceType", Choices: append([]job.Choice{{"HTTP"}, {"HTTPS"}}, storageTypes...), Help: "May be left out, as the URL decides. FTP, HDFS and Windows Fileshare are refused."},
			{Key: "sourceUrl", Locates: true, Aliases: perType("sourceUrl"), Required: true, Help: "The file's URL or path."},
			{Key: "performCertificateValidation", Type: job.Flag, Default: "Yes", Help: "With `No`, any HTTPS server is trusted."},
			{Key: "unpackZipFile", Type: job.Flag, Help: "Copies the files inside a ZIP archive."},
			{Key: "targetType", Choices: storageTypes, Help: "May be left out too."},
			{Key: "targetUrl", Locates: true, Aliases: perType("targetUrl"), Required: true, Help: "The URL or path of the folder to copy to."},
			{Key: "targetObjectName", Locates: true, Help: "The copy's path in that folder. Left out, the source's name."},
			{Key: "gzipData", Type: job.Flag, Help: "Compresses the copy."},
			{Key: "setHomeDirectoryAsRoot", Aliases: perType("setHomeDirectoryAsRoot"), Type: job.Flag, Default: "Yes", Help: "For SFTP: paths start in the user's home folder."},
			{Key: "accessControlListOptions", Type: job.Unsupported, Default: "Private", Help: "Grant access with the bucket's policy."},
			writeEncryption,
		}, loginFields("source"), loginFields("target")),
	},
	Check: func(s *orchestrate.Step) error {
		_, err := readTransfer(s)
		return err
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		t, err := readTransfer(s)
		if err != nil {
			return orchestrate.Outcome{}, err
		}
		return t.run(ctx)
	},
}

// perType gives the vendor's keys for one label, which it repeats for each type.
func perType(key string) (keys []string) {
	for n := range 8 {
		keys = append(keys, key+strconv.Itoa(n+1))
	}
	return keys
}

func loginFields(end string) []job.Field {
	return []job.Field{
		{Key: end + "Username", Aliases: perType(end + "Username"), Help: "The user at the " + end + "'s server."},
		{Key: end + "Password", Aliases: perType(end + "Password"), Type: job.Secret, Help: "That user's password."},
		{Key: end + "SftpKey", Type: job.Secret, Help: "For SFTP: the text of a private key."},
	}
}

func logIn(s *orchestrate.Step, end string, at *storage.Folder) {
	at.Login = tunnel.Login{User: s.Text(end + "Username"), Password: secret.NewValue(s.Text(end + "Password")), Key: secret.NewValue(s.Text(end + "SftpKey"))}
	at.FromHome = s.Flag("setHomeDirectoryAsRoot")
}

type transfer struct {
	s                  *orchestrate.Step
	source, sourceName string
	read               func(ctx context.Context, use func(io.Reader) error) error
	target             storage.Folder
	written            []string
}

func readTransfer(s *orchestrate.Step) (_ *transfer, err error) {
	t := &transfer{s: s}
	if err := t.findSource(s.Text("sourceUrl")); err != nil {
		return nil, s.Errorf("sourceUrl", "%v", err)
	}
	if t.target, err = s.Storage().Folder(s.Text("targetUrl")); err != nil {
		return nil, s.Errorf("targetUrl", "%v", err)
	}
	logIn(s, "target", &t.target)
	if t.sourceName == "" && !s.Has("targetObjectName") && !s.Flag("unpackZipFile") {
		return nil, s.Errorf("targetObjectName", "needs a value, as the source's URL has no file name")
	}
	return t, nil
}

func (t *transfer) findSource(url string) error {
	s := t.s
	if storage.IsWeb(url) {
		download, err := s.Storage().Download(url)
		if err != nil {
			return err
		}
		download.User, download.Password = s.Text("sourceUsername"), secret.NewValue(s.Text("sourcePassword"))
		download.Unverified = !s.Flag("performCertificateValidation")
		t.source, t.sourceName, t.read = download.String(), download.Name(), download.Read
		return nil
	}
	at, name, err := s.Storage().Split(url)
	if err == nil && name == "" {
		return errors.New("names a folder; name one file, and use a file-iterator for several")
	}
	logIn(s, "source", &at)
	t.source, t.sourceName = at.URL(name), name
	t.read = func(ctx context.Context, use func(io.Reader) error) error { return at.Read(ctx, name, use) }
	return err
}

func (t *transfer) run(ctx context.Context) (orchestrate.Outcome, error) {
	err := t.read(ctx, func(contents io.Reader) error {
		if t.s.Flag("unpackZipFile") {
			return t.unpack(ctx, contents)
		}
		return t.write(ctx, t.s.Text("targetObjectName"), t.sourceName, contents)
	})
	if len(t.written) == 0 {
		return orchestrate.Outcome{}, err
	}
	return orchestrate.Outcome{Message: "copied " + t.source + " to " + strings.Join(t.written, ", ")}, err
}

// write names the copy as chosen, or else after the source.
func (t *transfer) write(ctx context.Context, chosen, own string, contents io.Reader) error {
	compress := t.s.Flag("gzipData")
	if compress {
		own += ".gz"
	}
	name := cmp.Or(strings.TrimPrefix(chosen, "/"), own)
	err := t.target.Write(ctx, name, func(out io.Writer) error {
		end := func() error { return nil }
		if compress {
			z := gzip.NewWriter(out)
			out, end = z, z.Close
		}
		if _, err := io.Copy(out, contents); err != nil {
			return fmt.Errorf("copy %s: %w", t.source, err)
		}
		return end()
	})
	if err == nil {
		t.written = append(t.written, t.target.URL(name))
	}
	return err
}
