package sdk

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
)

func (c Client) openAzure(ctx context.Context, account, name string) (*blob.Bucket, error) {
	access, err := c.Credentials.Azure()
	if err != nil {
		return nil, err
	}
	client, err := azureContainer(access, account, name)
	if err != nil {
		return nil, noAzureLogin(err)
	}
	return azureblob.OpenBucket(ctx, client, nil)
}

func azureContainer(access cloud.Azure, account, name string) (*container.Client, error) {
	address := strings.TrimSuffix(cmp.Or(access.Endpoint, "https://"+account+".blob.core.windows.net"), "/") + "/" + url.PathEscape(name)
	options := &container.ClientOptions{}
	options.Telemetry.Disabled, options.PerCallPolicies = true, []policy.Policy{plainNames{}}
	if token := access.SASToken.Reveal(); token != "" {
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(token, "?"), options)
	}
	if key := access.AccountKey.Reveal(); key != "" {
		shared, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, shared, options)
	}
	identity, err := azureIdentity(access)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, identity, options)
}

// plainNames undoes gocloud's own escapes of signs that Azure takes in a name.
// With them, other programs would see other names, and their files be out of reach.
type plainNames struct{}

var gocloudEscapes = strings.NewReplacer("__0x22__", "%22", "__0x23__", "%23", "__0x25__", "%25", "__0x3f__", "%3F")

func (plainNames) Do(request *policy.Request) (_ *http.Response, err error) {
	address := request.Raw().URL
	address.RawPath, address.RawQuery = gocloudEscapes.Replace(address.EscapedPath()), gocloudEscapes.Replace(address.RawQuery)
	if address.Path, err = url.PathUnescape(address.RawPath); err != nil {
		return nil, err
	}
	return request.Next()
}

func azureIdentity(access cloud.Azure) (azcore.TokenCredential, error) {
	var options azcore.ClientOptions
	options.Telemetry.Disabled, options.Cloud.ActiveDirectoryAuthorityHost = true, access.Authority
	// The public cloud is not asked about an authority that the project has named.
	named := access.Authority != ""
	if access.ClientID == "" {
		return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: named})
	}
	return azidentity.NewClientSecretCredential(access.TenantID, access.ClientID, access.ClientSecret.Reveal(),
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: named})
}

func noAzureLogin(err error) error {
	return fault.Usagef("the Azure credentials cannot be used: %v; check cloud.azure in millrace.yaml", err)
}
