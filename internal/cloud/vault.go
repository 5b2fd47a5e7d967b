package cloud

// The vendors of a Vault, as millrace.yaml spells them.
const (
	OfAWS    = "aws"
	OfGoogle = "google"
	OfAzure  = "azure"
)

// Vault is a cloud's service for secrets.
type Vault struct {
	Vendor string
	// Project is Google's.
	Project string
	// Region is for AWS, where it wins over the environment's, and for Google's regional secrets.
	Region string
	// Endpoint is a Key Vault's URL. For the others it replaces the vendor's.
	Endpoint string
}

func (v Vault) String() string {
	switch v.Vendor {
	case OfGoogle:
		return "Google Secret Manager (project " + v.Project + ")"
	case OfAzure:
		return "Azure Key Vault (" + v.Endpoint + ")"
	}
	return "AWS Secrets Manager"
}
