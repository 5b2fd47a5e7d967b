package sdk

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/millrace/millrace/internal/bucket"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/folder/foldertest"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/testserver"
)

func TestMain(m *testing.M) {
	testserver.IsolateClouds()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q", err, want)
	}
}

func amazon(endpoint string) cloud.AWS {
	return cloud.AWS{Endpoint: endpoint, AccessKeyID: "AKIDTEST", SecretAccessKey: secret.NewValue("dummy")}
}

func list(t *testing.T, c Client, url string) ([]folder.File, error) {
	return c.ListFiles(t.Context(), must(folder.Parse(url, "")), folder.Reach{})
}

// checkBucket fills the folder "in" of the bucket "lake" beside a neighbour
// whose name starts alike, then lists and reads it.
func checkBucket(t *testing.T, c Client, service string) {
	t.Helper()
	opener, ctx := bucket.Opener{Cloud: c}, t.Context()
	whole := must(opener.Open(ctx, must(folder.Parse(service+"lake", ""))))
	defer whole.Close()
	for _, key := range foldertest.Tree {
		for _, prefix := range []string{"in/", "inbox/"} {
			must(0, whole.WriteAll(ctx, prefix+key, []byte(key), nil))
		}
	}
	in := must(folder.Parse(service+"lake/in", ""))
	foldertest.CheckListing(t, func(reach folder.Reach) ([]folder.File, error) { return c.ListFiles(ctx, in, reach) })
	part := must(opener.Open(ctx, in))
	defer part.Close()
	if got, err := part.ReadAll(ctx, "a/é 50%.csv"); string(got) != "a/é 50%.csv" {
		t.Errorf("read %q, %v", got, err)
	}
	checkFiles(t, c, in)
	_, err := list(t, c, service+"absent/in")
	expectError(t, err, "list "+service+`absent/in/: there is no bucket "absent"`)
}

// checkFiles writes, finds, reads and deletes a file. A write that fails leaves none.
func checkFiles(t *testing.T, c Client, at folder.Location) {
	t.Helper()
	ctx, broken := t.Context(), errors.New("broken")
	for name, outcome := range map[string]error{"new/é.csv": nil, "newer.csv": broken} {
		err := c.WriteFile(ctx, at, name, func(out io.Writer) error { must(io.WriteString(out, "1,2")); return outcome })
		if !errors.Is(err, outcome) {
			t.Fatalf("writing %s gave %v", name, err)
		}
	}
	if files := must(c.ListFiles(ctx, at, folder.Reach{Depth: folder.Unlimited, Prefix: "ne"})); len(files) != 1 || files[0].Path != "new/é.csv" {
		t.Errorf("listed %+v", files)
	}
	read := func(contents io.Reader) error {
		if got := must(io.ReadAll(contents)); string(got) != "1,2" {
			t.Errorf("read %q", got)
		}
		return nil
	}
	must(0, c.ReadFile(ctx, at, "new/é.csv", read))
	must(0, c.DeleteFile(ctx, at, "new/é.csv"))
	expectError(t, c.ReadFile(ctx, at, "new/é.csv", read), "read "+at.String()+"new/é.csv: ")
}

func TestS3(t *testing.T) {
	t.Parallel()
	moto := testserver.StartMoto(t)
	for _, path := range []string{"/lake", "/lake/in/", "/lake/in/a/", "/lake/in/empty/"} {
		must(0, must(http.DefaultClient.Do(must(http.NewRequest(http.MethodPut, moto+path, nil)))).Body.Close()) //nolint:bodyclose // closed here
	}
	access := amazon(moto)
	access.Role = "arn:aws:iam::123456789012:role/loader"
	checkBucket(t, Client{cloud.Fixed{ForAWS: access}}, "s3://")
}

func TestS3FollowsABucketToItsRegionAndReadsEveryPage(t *testing.T) {
	const details = "<Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified>"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signed := r.Header.Get("Authorization")
		switch {
		case !strings.Contains(signed, "Credential=AKIDTEST/") || !strings.Contains(signed, "/eu-north-1/s3/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
		case r.FormValue("continuation-token") == "":
			fmt.Fprint(w, "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken><Contents><Key>a</Key>"+details+"</Contents></ListBucketResult>")
		default:
			fmt.Fprint(w, "<ListBucketResult><Contents><Key>b</Key>"+details+"</Contents></ListBucketResult>")
		}
	}))
	defer server.Close()
	if files, err := list(t, Client{cloud.Fixed{ForAWS: amazon(server.URL)}}, "s3://lake"); len(files) != 2 {
		t.Errorf("got %v, %v", files, err)
	}

	_, err := list(t, Client{cloud.Fixed{ForAWS: cloud.AWS{Endpoint: server.URL}}}, "s3://lake")
	expectError(t, err, "there are no AWS credentials")
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIDTEST")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy")
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	if files, err := list(t, Client{cloud.Fixed{}}, "s3://lake"); len(files) != 2 {
		t.Errorf("with the machine's credentials, got %v, %v", files, err)
	}
}

func TestGCS(t *testing.T) {
	t.Parallel()
	server := must(fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1"}))
	defer server.Stop()
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "lake"})
	access := cloud.Google{Endpoint: server.URL()}
	checkBucket(t, Client{cloud.Fixed{ForGoogle: access}}, "gs://")

	access.Key = secret.NewValue("not a key")
	_, err := list(t, Client{cloud.Fixed{ForGoogle: access}}, "gs://lake")
	expectError(t, err, "no usable Google credentials")
}

func TestAzure(t *testing.T) {
	t.Parallel()
	const service = "azure://" + testserver.AzuriteAccount + "/"
	access := cloud.Azure{Endpoint: testserver.StartAzurite(t), AccountKey: secret.NewValue(testserver.AzuriteKey)}
	lake := must(azureContainer(access, testserver.AzuriteAccount, "lake"))
	must(lake.Create(t.Context(), nil))
	checkBucket(t, Client{cloud.Fixed{ForAzure: access}}, service)

	_, token, _ := strings.Cut(must(lake.GetSASURL(sas.ContainerPermissions{List: true}, time.Now().Add(time.Hour), nil)), "?")
	access = cloud.Azure{Endpoint: access.Endpoint, SASToken: secret.NewValue("?" + token)}
	if files, err := list(t, Client{cloud.Fixed{ForAzure: access}}, service+"lake/in"); len(files) != 4 {
		t.Errorf("with a SAS token, got %v, %v", files, err)
	}

	access = cloud.Azure{Endpoint: access.Endpoint, AccountKey: secret.NewValue("d3Jvbmc=")}
	_, err := list(t, Client{cloud.Fixed{ForAzure: access}}, service+"lake")
	expectError(t, err, "check cloud.azure")
}
