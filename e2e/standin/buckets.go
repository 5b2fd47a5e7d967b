//go:build !lite

// Package standin starts the clouds' stand-ins for tests of the whole program.
package standin

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/testserver"
)

// Bucket is an empty bucket on loopback.
type Bucket struct {
	Endpoint string
	// Access is for a test's own reading and writing.
	Access cloud.Fixed
	// entry is the start of what goes under cloud:.
	entry string
}

// Project is a millrace.yaml that reaches the bucket at an endpoint: its own, or a proxy's.
func (b Bucket) Project(endpoint string) string {
	return "environments:\n  dev:\n    cloud:\n      " + b.entry + `endpoint: "` + endpoint + "\"}\n"
}

// Buckets has the means to start each bucket, by its URL.
var Buckets = map[string]func(testing.TB) Bucket{
	"s3://lake": func(t testing.TB) Bucket {
		url := testserver.StartMoto(t)
		client := s3.NewFromConfig(aws.Config{Region: "us-east-1", BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("test", "dummy", "")})
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("lake")})
		must(t, err)
		access := cloud.AWS{Region: "us-east-1", AccessKeyID: "test", SecretAccessKey: secret.NewValue("dummy"), Endpoint: url}
		return Bucket{url, cloud.Fixed{ForAWS: access}, "aws: {region: us-east-1, accessKeyId: test, secretAccessKey: dummy, "}
	},
	"gs://lake": func(t testing.TB) Bucket {
		server, err := fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1"})
		must(t, err)
		t.Cleanup(server.Stop)
		server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "lake"})
		return Bucket{server.URL(), cloud.Fixed{ForGoogle: cloud.Google{Endpoint: server.URL()}}, "google: {"}
	},
	"azure://" + testserver.AzuriteAccount + "/lake": func(t testing.TB) Bucket {
		url := testserver.StartAzurite(t)
		key, err := azblob.NewSharedKeyCredential(testserver.AzuriteAccount, testserver.AzuriteKey)
		must(t, err)
		client, err := azblob.NewClientWithSharedKeyCredential(url, key, nil)
		must(t, err)
		_, err = client.CreateContainer(t.Context(), "lake", nil)
		must(t, err)
		access := cloud.Azure{Endpoint: url, AccountKey: secret.NewValue(testserver.AzuriteKey)}
		return Bucket{url, cloud.Fixed{ForAzure: access}, `azure: {accountKey: "` + testserver.AzuriteKey + `", `}
	},
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
