package sdk

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"google.golang.org/api/option"
	"google.golang.org/api/secretmanager/v1"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
)

// secretPatience covers the login and the libraries' retries.
const secretPatience = 30 * time.Second

// vaults says, for each vendor, which ids it can have and what reading them takes.
var vaults = map[string]struct {
	id         *regexp.Regexp
	permission string
	read       func(Client, context.Context, cloud.Vault, string) (string, error)
}{
	cloud.OfAWS:    {regexp.MustCompile(`^[\w/+=.@!:-]+$`), "secretsmanager:GetSecretValue", Client.readAWSSecret},
	cloud.OfGoogle: {regexp.MustCompile(`^(projects/[\w.:-]+/(locations/[\w-]+/)?secrets/)?[\w-]+(/versions/[\w-]+)?$`), "the role Secret Manager Secret Accessor", Client.readGoogleSecret},
	cloud.OfAzure:  {regexp.MustCompile(`^[a-zA-Z0-9-]+(/[a-zA-Z0-9]+)?$`), "the role Key Vault Secrets User", Client.readAzureSecret},
}

// ReadSecret implements cloud.Client.
func (c Client) ReadSecret(ctx context.Context, vault cloud.Vault, id string) (string, error) {
	vendor := vaults[vault.Vendor]
	if !vendor.id.MatchString(id) {
		return "", secret.ErrMissing
	}
	ctx, cancel := context.WithTimeoutCause(ctx, secretPatience, fault.Transient(fmt.Errorf("no answer in %s; check the network", secretPatience)))
	defer cancel()
	text, err := vendor.read(c, ctx, vault, id)
	if err == nil {
		return text, nil
	}
	err = cmp.Or(context.Cause(ctx), c.Explain(err))
	switch refusal := cloud.RefusalIn(err); {
	case refusal.Code == "ResourceNotFoundException", refusal.Code == "SecretNotFound", refusal.Status == http.StatusNotFound && vault.Vendor == cloud.OfGoogle && refusal.Message != "":
		return "", secret.ErrMissing
	case refusal.Code == "AccessDeniedException", refusal.Status == http.StatusForbidden:
		return "", fmt.Errorf("%w; give the login %s for %s", refusal, vendor.permission, id)
	}
	return "", err
}

func (c Client) readAWSSecret(ctx context.Context, vault cloud.Vault, id string) (string, error) {
	if parsed, err := arn.Parse(id); err == nil {
		vault.Region = parsed.Region
	}
	loaded, err := c.awsConfig(ctx, vault.Region)
	if err != nil {
		return "", err
	}
	if loaded.Region == "" {
		return "", fault.Usagef("no region is set; give the store a region under secrets in millrace.yaml")
	}
	reply, err := secretsmanager.NewFromConfig(loaded, func(o *secretsmanager.Options) {
		if vault.Endpoint != "" {
			o.BaseEndpoint = &vault.Endpoint
		}
	}).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &id})
	if err != nil {
		return "", err
	}
	return cmp.Or(aws.ToString(reply.SecretString), string(reply.SecretBinary)), nil
}

func (c Client) readGoogleSecret(ctx context.Context, vault cloud.Vault, id string) (string, error) {
	access, err := c.Credentials.Google()
	if err != nil {
		return "", err
	}
	options := googleLogin(access.Key, strings.HasPrefix(vault.Endpoint, "http:"))
	parent := "projects/" + vault.Project
	if vault.Region != "" {
		parent += "/locations/" + vault.Region
		vault.Endpoint = cmp.Or(vault.Endpoint, "https://secretmanager."+vault.Region+".rep.googleapis.com")
	}
	if vault.Endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(vault.Endpoint, "/")+"/"))
	}
	service, err := secretmanager.NewService(ctx, options...)
	if err != nil {
		return "", noGoogleLogin(err)
	}
	if !strings.HasPrefix(id, "projects/") {
		id = parent + "/secrets/" + id
	}
	if !strings.Contains(id, "/versions/") {
		id += "/versions/latest"
	}
	// Unlike the others, this library tries only once.
	for attempt := 1; ; attempt++ {
		text, err := accessGoogleSecret(ctx, service, id)
		if attempt == googleAttempts || ctx.Err() != nil || !fault.IsTransient(c.Explain(err)) {
			return text, err
		}
		time.Sleep(time.Duration(attempt) * 200 * time.Millisecond)
	}
}

func accessGoogleSecret(ctx context.Context, service *secretmanager.Service, version string) (string, error) {
	reply, err := service.Projects.Secrets.Versions.Access(version).Context(ctx).Do()
	if err != nil {
		return "", err
	}
	if reply.Payload == nil {
		return "", errNoValue
	}
	data, err := base64.StdEncoding.DecodeString(reply.Payload.Data)
	if sum := reply.Payload.DataCrc32c; err != nil || sum != 0 && sum != int64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))) {
		return "", fault.Transient(errors.New("the value was damaged on its way"))
	}
	return string(data), nil
}

var errNoValue = errors.New("the reply has no value; check the store's address")

func (c Client) readAzureSecret(ctx context.Context, vault cloud.Vault, id string) (string, error) {
	access, err := c.Credentials.Azure()
	if err != nil {
		return "", err
	}
	identity, err := azureIdentity(access)
	if err != nil {
		return "", noAzureLogin(err)
	}
	options := &azsecrets.ClientOptions{}
	options.Telemetry.Disabled = true
	client, err := azsecrets.NewClient(vault.Endpoint, identity, options)
	if err != nil {
		return "", err
	}
	name, version, _ := strings.Cut(id, "/")
	reply, err := client.GetSecret(ctx, name, version, nil)
	if err != nil {
		return "", err
	}
	if reply.Value == nil {
		return "", errNoValue
	}
	return *reply.Value, nil
}
