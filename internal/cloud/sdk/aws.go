package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	awshttp "github.com/aws/smithy-go/transport/http"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/millrace/millrace/internal/fault"
)

// homeRegion answers for S3 and STS when no region is named.
const homeRegion = "us-east-1"

// hadAWSLogin says that this process has found credentials of the machine's.
var hadAWSLogin atomic.Bool

// awsConfig logs in. A region that is given wins over the environment's.
func (c Client) awsConfig(ctx context.Context, region string) (aws.Config, error) {
	access, err := c.Credentials.AWS()
	if err != nil {
		return aws.Config{}, err
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(cmp.Or(region, access.Region)), config.WithSharedConfigProfile(access.Profile),
		config.WithBaseEndpoint(access.Endpoint), config.WithLogger(logging.Nop{}),
	}
	if access.AccessKeyID != "" {
		options = append(options, config.WithCredentialsProvider(
			credentials.NewStaticCredentialsProvider(access.AccessKeyID, access.SecretAccessKey.Reveal(), access.SessionToken.Reveal())))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return loaded, fault.Usagef("the AWS configuration cannot be read: %v; check cloud.aws in millrace.yaml", err)
	}
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		// Having none at all also ends in a network's error, from the search for a machine's role.
		if outage := c.Explain(err); fault.IsTransient(outage) && hadAWSLogin.Load() {
			return loaded, fmt.Errorf("log in to AWS: %w", outage)
		}
		return loaded, fmt.Errorf("there are no AWS credentials; set cloud.aws in millrace.yaml, or log in as for the aws command (%w)", err)
	} else if access.AccessKeyID == "" {
		hadAWSLogin.Store(true)
	}
	if access.Role != "" {
		tokens := sts.NewFromConfig(loaded, func(o *sts.Options) { o.Region = cmp.Or(o.Region, homeRegion) })
		loaded.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(tokens, access.Role))
		if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
			return loaded, fmt.Errorf("assume the role %s: %w", access.Role, c.Explain(err))
		}
	}
	return loaded, nil
}

func (c Client) openS3(ctx context.Context, name string) (*blob.Bucket, error) {
	loaded, err := c.awsConfig(ctx, "")
	if err != nil {
		return nil, err
	}
	loaded.Region = cmp.Or(loaded.Region, homeRegion)
	// Other makers' stores have no host name for each bucket, and not all take checksums.
	if loaded.BaseEndpoint != nil {
		loaded.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	}
	connect := func() *s3.Client {
		return s3.NewFromConfig(loaded, func(o *s3.Options) { o.UsePathStyle = loaded.BaseEndpoint != nil })
	}
	region, err := c.regionOf(ctx, connect(), name)
	if err != nil {
		return nil, err
	}
	loaded.Region = cmp.Or(region, loaded.Region)
	return s3blob.OpenBucket(ctx, connect(), name, &s3blob.Options{RequestChecksumCalculation: loaded.RequestChecksumCalculation})
}

// regionOf returns where a bucket is, if that is not the client's region: a URL
// does not say. S3 tells even when it refuses the request.
func (c Client) regionOf(ctx context.Context, client *s3.Client, bucket string) (string, error) {
	_, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket})
	if outage := c.Explain(err); fault.IsTransient(outage) || ctx.Err() != nil {
		return "", outage // a guess would be kept for as long as the bucket is held
	}
	if reply := new(awshttp.ResponseError); errors.As(err, &reply) && reply.Response != nil {
		return reply.Response.Header.Get("X-Amz-Bucket-Region"), nil
	}
	return "", nil
}
