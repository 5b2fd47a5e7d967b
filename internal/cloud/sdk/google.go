package sdk

import (
	"context"
	"fmt"
	"strings"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"google.golang.org/api/option"

	"github.com/millrace/millrace/internal/secret"
)

// googleAttempts bounds the library's retries, which would otherwise never end.
const googleAttempts = 4

func (c Client) openGCS(ctx context.Context, name string) (*blob.Bucket, error) {
	access, err := c.Credentials.Google()
	if err != nil {
		return nil, err
	}
	options := append(googleLogin(access.Key, access.Endpoint != ""), storage.WithJSONReads())
	if access.Endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(access.Endpoint, "/")+"/storage/v1/"))
	}
	// The client keeps its context to renew tokens, for as long as the bucket is open.
	client, err := storage.NewClient(context.WithoutCancel(ctx), options...)
	if err != nil {
		return nil, noGoogleLogin(err)
	}
	client.SetRetry(storage.WithMaxAttempts(googleAttempts))
	return gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: client})
}

// googleLogin never sends the machine's own credentials to an emulator.
func googleLogin(key secret.Value, isEmulator bool) []option.ClientOption {
	options := []option.ClientOption{option.WithTelemetryDisabled()}
	if key.Reveal() != "" {
		return append(options, option.WithAuthCredentialsJSON(option.ServiceAccount, []byte(key.Reveal())))
	} else if isEmulator {
		return append(options, option.WithoutAuthentication())
	}
	return options
}

func noGoogleLogin(err error) error {
	return fmt.Errorf("there are no usable Google credentials; give cloud.google in millrace.yaml a service account's key, or log in with gcloud (%w)", err)
}
