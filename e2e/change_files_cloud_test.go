//go:build !lite

package e2e

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/e2e/standin"
	"github.com/millrace/millrace/internal/cloud/sdk"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/storage"
	"github.com/millrace/millrace/internal/thorough"
)

func TestChangeFilesInBuckets(t *testing.T) {
	t.Parallel()
	for url, start := range thorough.Sample(standin.Buckets, "gs://lake") {
		t.Run(url[:2], func(t *testing.T) {
			t.Parallel()
			bucket, lake := start(t), url+"/cdc lake"
			proxy := harness.NewProxy(t, bucket.Endpoint)
			through := func(s postgresSync, lake string) {
				s.Through(lake)
				for _, p := range []*harness.Pipeline{s.Pipeline, s.Writer} {
					p.WithClouds(bucket.Project(proxy.URL))
				}
			}
			s := newSync(t)
			through(s, url+"/rows")
			harness.AfterAllSteps(harness.Stage(s.Pipeline, rowScenarios...))

			s, load := underPgbench(t)
			through(s, lake)
			killBothSyncs(s, load, *kills/2, func(random *rand.Rand) { proxy.Arm(harness.Cut{After: random.IntN(60_000), All: true}) })
			requireEachChangeOnce(s, download(t, bucket, lake))
		})
	}
}

func download(t *testing.T, bucket standin.Bucket, url string) (dir string) {
	dir = t.TempDir()
	from, err := storage.Store{Cloud: sdk.Client{Credentials: bucket.Access}}.Folder(url)
	if err != nil {
		t.Fatal(err)
	}
	from, release := from.Hold()
	defer release()
	files, err := from.List(t.Context(), folder.Reach{Depth: folder.Unlimited})
	for _, f := range files {
		if err == nil {
			err = from.Read(t.Context(), f.Path, func(in io.Reader) error {
				contents, err := io.ReadAll(in)
				if err == nil {
					err = os.MkdirAll(filepath.Join(dir, filepath.Dir(f.Path)), 0o700)
				}
				if err != nil {
					return err
				}
				return os.WriteFile(filepath.Join(dir, f.Path), contents, 0o600)
			})
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
