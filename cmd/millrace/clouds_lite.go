//go:build lite

package main

import (
	"context"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/warehouse"
)

// cloudWarehouses all refuse to open. They are listed so that files which name them still validate.
var cloudWarehouses = func() map[string]warehouse.Opener {
	openers := map[string]warehouse.Opener{}
	for _, scheme := range dialect.CloudNames() {
		openers[scheme] = refuse
	}
	return openers
}()

func refuse(context.Context, endpoint.Endpoint, warehouse.Options) (warehouse.Warehouse, error) {
	return nil, cloud.ErrLite
}

// cloudClient links no vendor's library, which makes for a much quicker build.
func cloudClient(cloud.Credentials) cloud.Client { return cloud.Refusing{Err: cloud.ErrLite} }
