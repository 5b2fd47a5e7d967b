package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/changefile"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/merge"
)

// Catalog is what a build of Millrace can connect to and run.
type Catalog struct {
	// Sources and Warehouses go by URL scheme.
	Sources    map[string]source.Opener
	Warehouses map[string]warehouse.Opener
	Components orchestrate.Catalog
	// Cloud is nil in a catalog that has no cloud support.
	Cloud func(cloud.Credentials) cloud.Client
}

func connector[Opener any](openers map[string]Opener, role string, at endpoint.Endpoint) (Opener, error) {
	open, found := openers[at.Scheme]
	if !found {
		return open, fault.Usagef("%q is not a kind of %s that this version has; start the URL with %s:",
			at.Scheme, role, strings.Join(slices.Sorted(maps.Keys(openers)), ": or "))
	}
	return open, nil
}

// openWarehouse is a warehouse.Opener for every scheme.
func (c Catalog) openWarehouse(ctx context.Context, at endpoint.Endpoint, options warehouse.Options) (warehouse.Warehouse, error) {
	open, err := connector(c.Warehouses, "warehouse", at)
	if err != nil {
		return nil, err
	}
	return open(ctx, at, options)
}

func (c Catalog) cloudClient(credentials cloud.Credentials) cloud.Client {
	if c.Cloud == nil {
		return cloud.Refusing{Err: cloud.ErrLite}
	}
	return c.Cloud(credentials)
}

// newSync gives a sync its two ends, and opens neither.
func (c Catalog) newSync(config replicate.Config, observer replicate.Observer) (_ *replicate.Sync, err error) {
	sync := &replicate.Sync{Config: config, OpenSource: changefile.Source(c.cloudClient), OpenSink: changefile.Sink(c.cloudClient), Observer: observer}
	if _, isLake := config.From.Settings.(changefile.Settings); !isLake {
		if sync.OpenSource, err = connector(c.Sources, "source", config.From); err != nil {
			return nil, err
		}
	}
	if !config.ToFiles {
		openWarehouse, err := connector(c.Warehouses, "warehouse", config.To)
		if err != nil {
			return nil, err
		}
		sync.OpenSink = merge.Opener(openWarehouse)
	}
	return sync, nil
}
