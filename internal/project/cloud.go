package project

import (
	"cmp"
	"net/url"
	"os"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/yamlfile"
)

type cloudKeys struct {
	AWS struct {
		Region          yamlfile.Text `yaml:"region"`
		AccessKeyID     yamlfile.Text `yaml:"accessKeyId"`
		SecretAccessKey yamlfile.Text `yaml:"secretAccessKey"`
		SessionToken    yamlfile.Text `yaml:"sessionToken"`
		Profile         yamlfile.Text `yaml:"profile"`
		Role            yamlfile.Text `yaml:"role"`
		Endpoint        yamlfile.Text `yaml:"endpoint"`
	} `yaml:"aws"`
	Google struct {
		Key      yamlfile.Text `yaml:"key"`
		KeyFile  yamlfile.Text `yaml:"keyFile"`
		Endpoint yamlfile.Text `yaml:"endpoint"`
	} `yaml:"google"`
	Azure struct {
		AccountKey   yamlfile.Text `yaml:"accountKey"`
		SASToken     yamlfile.Text `yaml:"sasToken"`
		TenantID     yamlfile.Text `yaml:"tenantId"`
		ClientID     yamlfile.Text `yaml:"clientId"`
		ClientSecret yamlfile.Text `yaml:"clientSecret"`
		Authority    yamlfile.Text `yaml:"authority"`
		Endpoint     yamlfile.Text `yaml:"endpoint"`
	} `yaml:"azure"`
}

// AWS implements cloud.Credentials.
func (e *Environment) AWS() (cloud.AWS, error) {
	keys, r := e.cloud.AWS, resolver{environment: e, section: "cloud.aws"}
	r.together("accessKeyId and secretAccessKey", keys.AccessKeyID, keys.SecretAccessKey)
	access := cloud.AWS{
		Region: r.text(keys.Region), Profile: r.text(keys.Profile), Role: r.text(keys.Role), Endpoint: r.endpoint(keys.Endpoint),
		AccessKeyID: r.text(keys.AccessKeyID), SecretAccessKey: r.secret(keys.SecretAccessKey), SessionToken: r.secret(keys.SessionToken),
	}
	return access, r.err
}

// Google implements cloud.Credentials.
func (e *Environment) Google() (cloud.Google, error) {
	keys, r := e.cloud.Google, resolver{environment: e, section: "cloud.google"}
	access := cloud.Google{Key: r.secret(keys.Key), Endpoint: r.endpoint(keys.Endpoint)}
	if path := r.path(keys.KeyFile); path != "" {
		key, err := os.ReadFile(path)
		switch {
		case keys.Key.Value != "":
			r.fail(keys.KeyFile, "give either key or keyFile")
		case err != nil:
			r.fail(keys.KeyFile, "%w; name a service account's key file", err)
		case len(key) == 0:
			r.fail(keys.KeyFile, "%s is empty; name a service account's key file", path)
		}
		access.Key = secret.NewValue(string(key))
	}
	return access, r.err
}

// Azure implements cloud.Credentials.
func (e *Environment) Azure() (cloud.Azure, error) {
	keys, r := e.cloud.Azure, resolver{environment: e, section: "cloud.azure"}
	r.together("tenantId, clientId and clientSecret", keys.TenantID, keys.ClientID, keys.ClientSecret)
	access := cloud.Azure{
		AccountKey: r.secret(keys.AccountKey), SASToken: r.secret(keys.SASToken), Endpoint: r.endpoint(keys.Endpoint),
		TenantID: r.text(keys.TenantID), ClientID: r.text(keys.ClientID), ClientSecret: r.secret(keys.ClientSecret), Authority: r.endpoint(keys.Authority),
	}
	return access, r.err
}

// MayRotate implements cloud.Credentials.
func (e *Environment) MayRotate(vendor string) bool {
	aws, google, azure := e.cloud.AWS, e.cloud.Google, e.cloud.Azure
	return e.Secrets.MayChange(map[string]string{
		cloud.OfAWS:    aws.SecretAccessKey.Value + aws.SessionToken.Value,
		cloud.OfGoogle: google.Key.Value,
		cloud.OfAzure:  azure.AccountKey.Value + azure.SASToken.Value + azure.ClientSecret.Value,
	}[vendor])
}

// together refuses half a login, for which the machine's own would stand in.
func (r *resolver) together(names string, keys ...yamlfile.Text) {
	given := cmp.Or(keys...)
	for _, key := range keys {
		if given.Line != 0 && r.text(key) == "" {
			r.fail(given, "%s are needed together, and none may be empty", names)
		}
	}
}

func (r *resolver) endpoint(key yamlfile.Text) string {
	text := r.text(key)
	if key.Value != "" && !isWebURL(text) {
		r.fail(key, "endpoint must be a URL, such as https://storage.example.com:9000")
	}
	return text
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}
