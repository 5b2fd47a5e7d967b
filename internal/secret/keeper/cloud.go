package keeper

import (
	"context"

	"github.com/millrace/millrace/internal/cloud"
)

// Cloud is a cloud's service for secrets.
type Cloud struct {
	Vault cloud.Vault
	// Connect is called for each read, as the credentials may be secrets too.
	Connect func(context.Context) cloud.Client
}

// Read implements secret.Keeper.
func (c Cloud) Read(ctx context.Context, id string) (string, error) {
	return c.Connect(ctx).ReadSecret(ctx, c.Vault, id)
}

// Fix implements secret.Keeper.
func (c Cloud) Fix(id string) string { return "in " + c.Vault.String() + " as " + id }
