package loading

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/storage"
)

// The three loads differ only in the key of their URL, which may be of any kind.
var (
	s3Load     = loadComponent("s3-load", "S3 Load", job.Field{Key: "s3ObjectPrefix"})
	azureLoad  = loadComponent("azure-blob-storage-load", "Azure Blob Storage Load", job.Field{Key: "azureStorageLocation"})
	googleLoad = loadComponent("google-cloud-storage-load", "Google Cloud Storage Load",
		job.Field{Key: "googleStorageUrlLocation", Aliases: []string{"googleStorageUrl"}})
)

// The choices of onError.
const (
	abort         = "Abort Statement"
	goOn          = "Continue"
	skipFile      = "Skip File"
	skipAtCount   = "Skip File When n Errors"
	skipAtPercent = "Skip File When n% Errors"
)

var copyFields = []job.Field{
	{Key: "pattern", Default: ".*", Help: "A regular expression for the whole of a file's path."},
	{Key: "encryption", Choices: []job.Choice{{"None"}, {"S3 Encryption", "SSE Encryption"}, {"KMS Encryption"}}, Help: "The cloud decrypts these by itself. Client-side encryption is refused."},
	{Key: "kmsKeyId", Type: job.Ignored},
	{Key: "targetTable", Required: true, Help: "The table, which must exist."},
	{Key: "loadColumns", Type: job.List, Help: "The columns that the fields go to, in the fields' order. Left out, all."},
	{Key: "matchByColumnName", Choices: []job.Choice{{"None"}, {"Case Sensitive"}, {"Case Insensitive"}}, Help: "Deals a document's keys, or a header's names, out to the columns."},
	{Key: "metadataFields", Type: job.List, Help: "Such as `METADATA$FILENAME`. They go into the last of the columns."},
	{Key: "onError", Default: abort, Choices: []job.Choice{{abort}, {goOn}, {skipFile}, {skipAtCount}, {skipAtPercent}}, Help: "What a bad row does."},
	{Key: "n", Type: job.Integer, Help: "The number, or percentage, of bad rows at which a file is skipped."},
	{Key: "sizeLimitB", Type: job.Integer, Help: "Takes no further file once more than so many bytes are taken."},
	{Key: "truncateColumns", Type: job.Flag, Help: "Cuts text that is longer than its column."},
	{Key: "forceLoad", Type: job.Flag, Help: "Loads files that the table has taken in before."},
	{Key: "purgeFiles", Type: job.Flag, Help: "Deletes the files that were loaded in full."},
}

func loadComponent(componentType, title string, url job.Field) orchestrate.Component {
	url.Help = "The URL or path of a folder, which a file's name or the start of one may follow."
	return orchestrate.Component{
		Spec: job.Spec{
			Type: componentType, Kind: job.Orchestration, Title: title,
			Help:   "Appends files to a table, as Snowflake's `COPY INTO` does. See [files](files.md#loading).",
			Fields: slices.Concat(placeFields(url), copyFields, schemaFields, chosenFormatFields),
		},
		Check: func(s *orchestrate.Step) error {
			return cmp.Or(checkPlace(s, url.Key), checkCopy(s), checkFormat(s, func(f datafile.Format) error { return checkReading(s, f) }))
		},
		Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
			return load(ctx, s, url.Key)
		},
	}
}

func checkCopy(s *orchestrate.Step) error {
	if _, err := folder.ParsePattern(s.Text("pattern")); err != nil {
		return s.Errorf("pattern", "%v", err)
	}
	switch mode, n := s.Text("onError"), s.Int("n"); {
	case mode == skipAtCount && n < 1:
		return s.Errorf("n", "needs the number of bad rows at which a file is skipped")
	case mode == skipAtPercent && (n < 1 || n > 100):
		return s.Errorf("n", "needs a percentage from 1 to 100")
	case s.Int("sizeLimitB") < 0:
		return s.Errorf("sizeLimitB", "cannot be negative: leave it out for no limit")
	}
	_, err := metadataFields(s)
	return err
}

func matchOf(s *orchestrate.Step) datafile.Match {
	return map[string]datafile.Match{"Case Sensitive": datafile.ByName, "Case Insensitive": datafile.ByNameInAnyCase}[s.Text("matchByColumnName")]
}

func checkReading(s *orchestrate.Step, f datafile.Format) error {
	if f.Type == datafile.CSV && !f.Header && matchOf(s) != datafile.ByPosition {
		return errors.New("matchByColumnName needs the names of a CSV file's columns: set parseHeader, and do not count the header in skipHeader")
	}
	return f.Check()
}

func load(ctx context.Context, s *orchestrate.Step, urlKey string) (outcome orchestrate.Outcome, _ error) {
	at, prefix, err := locate(s, urlKey)
	if err := cmp.Or(err, checkCopy(s)); err != nil {
		return outcome, err
	}
	c, err := newCopier(ctx, s, at)
	if err != nil {
		return outcome, err
	}
	files, err := matchingFiles(ctx, s, at, prefix)
	if err != nil {
		return outcome, err
	}
	if len(files) == 0 {
		return orchestrate.Outcome{Message: "loaded nothing: no file that starts with " + at.URL(prefix) + " matches " + s.Text("pattern")}, nil
	}
	if err := c.choose(ctx, files); err != nil {
		return outcome, err
	}
	if err := c.copy(ctx); err != nil {
		return outcome, err
	}
	if s.Flag("purgeFiles") {
		c.purge(ctx)
	}
	return c.outcome(), nil
}

// matchingFiles tries the pattern on the paths from the top of the bucket, as
// Snowflake does, and if none matches on those within the folder.
func matchingFiles(ctx context.Context, s *orchestrate.Step, at storage.Folder, prefix string) (matching []folder.File, _ error) {
	pattern, err := folder.ParsePattern(s.Text("pattern"))
	if err != nil {
		return nil, err
	}
	files, err := at.List(ctx, folder.Reach{Depth: folder.Unlimited, Prefix: prefix})
	if err != nil {
		return nil, err
	}
	for _, pathOf := range []func(string) string{
		at.Key,
		func(name string) string { return name },
		func(name string) string { return strings.TrimPrefix(name, prefix+"/") },
	} {
		for _, file := range files {
			if matches, err := pattern.Matches(pathOf(file.Path)); err != nil {
				return nil, s.Errorf("pattern", "%v", err)
			} else if matches && !strings.HasPrefix(path.Base(file.Path), storage.DraftPrefix) {
				matching = append(matching, file)
			}
		}
		if len(matching) > 0 {
			break
		}
	}
	return matching, nil
}
