// Package cloud describes an environment's access to AWS, Google Cloud and
// Azure, and what Millrace does there. It imports no vendor's library, so any
// package may use it; package sdk does the work.
package cloud

import "github.com/millrace/millrace/internal/secret"

// Credentials are one environment's. They are asked for at each use, and a cloud
// at a time, so that only the secrets in use need to be set. Whatever they leave
// empty is found as the vendor's own tools find it.
type Credentials interface {
	AWS() (AWS, error)
	Google() (Google, error)
	Azure() (Azure, error)
	// MayRotate reports whether a vendor's login has a secret that may have changed by the next use.
	MayRotate(vendor string) bool
}

// AWS is the access to Amazon Web Services.
type AWS struct {
	Region                        string
	AccessKeyID                   string
	SecretAccessKey, SessionToken secret.Value
	// Profile names a section of the user's AWS configuration.
	Profile string
	// Role is the ARN of a role to assume.
	Role string
	// Endpoint replaces Amazon's for every service.
	Endpoint string
}

// Google is the access to Google Cloud.
type Google struct {
	// Key is a service account's key, in JSON.
	Key secret.Value
	// Endpoint replaces Google's. Without a Key, nothing is sent there to log in.
	Endpoint string
}

// Azure is the access to Microsoft Azure.
type Azure struct {
	// AccountKey and SASToken each open one storage account.
	AccountKey, SASToken secret.Value
	// TenantID, ClientID and ClientSecret are a service principal.
	TenantID, ClientID string
	ClientSecret       secret.Value
	// Authority is where the principal logs in, if not in the public cloud.
	Authority string
	// Endpoint replaces https://ACCOUNT.blob.core.windows.net.
	Endpoint string
}

// Fixed is Credentials that are known already.
type Fixed struct {
	ForAWS    AWS
	ForGoogle Google
	ForAzure  Azure
}

// AWS implements Credentials.
func (f Fixed) AWS() (AWS, error) { return f.ForAWS, nil }

// Google implements Credentials.
func (f Fixed) Google() (Google, error) { return f.ForGoogle, nil }

// Azure implements Credentials.
func (f Fixed) Azure() (Azure, error) { return f.ForAzure, nil }

// MayRotate implements Credentials.
func (Fixed) MayRotate(string) bool { return false }
