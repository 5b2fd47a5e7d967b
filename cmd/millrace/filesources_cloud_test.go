//go:build !lite

package main

import (
	"io"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/testserver"
)

func TestFilesInBuckets(t *testing.T) {
	// Each starts a stand-in with a bucket, and gives its entry under cloud: and the same for our own writing.
	for bucket, start := range map[string]func(*shell) (string, cloud.Fixed){
		"s3://lake": func(sh *shell) (string, cloud.Fixed) {
			url := testserver.StartMoto(sh.T)
			client := s3.NewFromConfig(aws.Config{Region: "us-east-1", BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("test", "dummy", "")})
			_, err := client.CreateBucket(sh.Context(), &s3.CreateBucketInput{Bucket: new("lake")})
			sh.must(err)
			return `aws: {region: us-east-1, accessKeyId: test, secretAccessKey: dummy, endpoint: "` + url + `"}`,
				cloud.Fixed{ForAWS: cloud.AWS{Region: "us-east-1", AccessKeyID: "test", SecretAccessKey: secret.NewValue("dummy"), Endpoint: url}}
		},
		"gs://lake": func(sh *shell) (string, cloud.Fixed) {
			server, err := fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1"})
			sh.must(err)
			sh.Cleanup(server.Stop)
			server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "lake"})
			return `google: {endpoint: "` + server.URL() + `"}`, cloud.Fixed{ForGoogle: cloud.Google{Endpoint: server.URL()}}
		},
		"azure://" + testserver.AzuriteAccount + "/lake": func(sh *shell) (string, cloud.Fixed) {
			url := testserver.StartAzurite(sh.T)
			key, err := azblob.NewSharedKeyCredential(testserver.AzuriteAccount, testserver.AzuriteKey)
			sh.must(err)
			client, err := azblob.NewClientWithSharedKeyCredential(url, key, nil)
			sh.must(err)
			_, err = client.CreateContainer(sh.Context(), "lake", nil)
			sh.must(err)
			return `azure: {accountKey: "` + testserver.AzuriteKey + `", endpoint: "` + url + `"}`,
				cloud.Fixed{ForAzure: cloud.Azure{Endpoint: url, AccountKey: secret.NewValue(testserver.AzuriteKey)}}
		},
	} {
		t.Run(bucket[:2], func(t *testing.T) {
			sh := newShell(t)
			entry, access := start(sh)
			sh.write("millrace.yaml", "environments:\n  dev:\n    cloud:\n      "+entry+"\n")
			at, err := folder.Parse(bucket, "")
			sh.must(err)
			put := func(name, contents string) {
				sh.must(cloudClient(access).WriteFile(t.Context(), at, name, func(w io.Writer) error {
					_, err := io.WriteString(w, contents)
					return err
				}))
			}
			put("in/orders_1.csv", "id\n1\n")
			put("in/2026/orders_2.jsonl", `{"id":2}`)
			put("inner/a #1 [5%]?.csv", "id\n9\n")
			sh.expectEmitted("orders=2", "--from", bucket+"/in")
			put("in/orders_1.csv", "id\n1\n")
			sh.expectEmitted("orders=0", "--from", bucket+"/in")
			put("in/orders_1.csv", "id\n3\n")
			sh.run(0, "sync", "--from", bucket+"/in")
			sh.expectRows("2\n3", "select id from orders order by id")

			sh.expectEmitted("orders=1", "--from", bucket+"/*/**/*.jsonl", "--schema", "glob")
			sh.expectEmitted("a #1 [5%]?=1", "--from", bucket+"/inner/a #1 [5%]?.csv")
			sh.expectText(sh.run(2, "sync", "--from", bucket+"/absent/").stderr, "no data file is at "+bucket+"/absent/")
		})
	}
}
