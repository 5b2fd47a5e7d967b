package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/change"
)

// None of these queries waits for a lock, so a migration cannot stall them.

// Our own tables are left out, for a source that is itself a replica.
const namesQuery = `
	SELECT c.oid, n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't' AND c.oid >= 16384
		AND n.nspname NOT IN ('information_schema', '_millrace') AND NOT starts_with(c.relname, '_mr_copy_')
	ORDER BY 2, 3`

// identityIndex joins as i the index by which the log identifies rows of c. A
// deferrable key is none: it may repeat within a transaction.
const identityIndex = `
	LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
		AND CASE c.relreplident WHEN 'i' THEN i.indisreplident ELSE i.indisprimary END`

const identityColumns = `
	ARRAY(SELECT a.attname::text FROM unnest(i.indkey) WITH ORDINALITY k(number, place)
		JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.number WHERE place <= i.indnkeyatts ORDER BY place)`

const sizeColumns = `
	greatest(c.reltuples::bigint, pg_stat_get_live_tuples(c.oid)),
	CASE WHEN c.oid IN (SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL)
		THEN c.relpages * 8192::bigint ELSE coalesce(pg_relation_size(c.oid), 0) END`

const tablesQuery = `
	SELECT c.oid, c.relkind::text, c.relfilenode, c.relnatts, c.relpersistence <> 'p', c.relreplident::text,
		coalesce((SELECT min(oid) FROM pg_constraint WHERE conrelid = c.oid AND conindid = i.indexrelid AND contype IN ('p', 'u')), i.indexrelid, 0),
		ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid) WHERE relid <> c.oid),
		coalesce((SELECT md5(ev_action::text) FROM pg_rewrite WHERE ev_class = c.oid AND rulename = '_RETURN'), ''),
		` + identityColumns + `,` + sizeColumns + `
	FROM pg_class c` + identityIndex + ` WHERE c.oid = ANY($1)`

const columnsQuery = `
	SELECT a.attrelid, a.attname, a.attnum, a.atttypid, a.atttypmod, a.xmin::text,
		CASE WHEN a.attgenerated = '' THEN '' ELSE (SELECT d.oid::text FROM pg_attrdef d WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum) END,
		CASE WHEN a.atthasmissing THEN array_to_string(a.attmissingval, '') END
	FROM pg_attribute a WHERE a.attrelid = ANY($1) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY 1, 3`

// A partition was born as one if some column's entry is still the one made by
// the command that made its row type: attaching rewrites them all.
const partitionsQuery = `
	WITH RECURSIVE tree AS (
		SELECT inhparent AS root, inhrelid AS oid FROM pg_inherits WHERE inhparent = ANY($1)
		UNION ALL SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid
	)
	SELECT root, c.oid, c.relfilenode, c.xmin::text,
		c.relfilenode IN (c.oid, 0) AND EXISTS (
			SELECT FROM pg_attribute a JOIN pg_type t ON t.oid = c.reltype
			WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.xmin = t.xmin AND a.cmin = t.cmin),
		c.oid::regclass::text, c.relkind::text, c.relpersistence <> 'p', c.relreplident::text,` + identityColumns + `,` + sizeColumns + `
	FROM tree JOIN pg_class c USING (oid)` + identityIndex + ` ORDER BY 1, 2`

// described is a table on its way out of the catalog.
type described struct {
	change.Table
	stamp stamp
	uses  []typeUse
}

func (db *database) Discover(ctx context.Context, want func(change.Name) bool) ([]change.Table, error) {
	var found []*described
	err := db.with(func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(pgx.Tx) (err error) {
			found, err = db.describe(ctx, conn, want)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read the catalog of %s: %w", db.server, err)
	}
	tables := make([]change.Table, 0, len(found))
	for _, d := range found {
		if len(d.Columns) > 0 { // without a column there is nothing to replicate
			d.Stamp = d.stamp.String()
			tables = append(tables, d.Table)
		}
	}
	return tables, nil
}

func (db *database) describe(ctx context.Context, conn *pgx.Conn, want func(change.Name) bool) ([]*described, error) {
	var (
		found []*described
		oids  []uint32
		byOID = map[uint32]*described{}
		name  change.Name
		s     stamp
	)
	err := each(ctx, conn, namesQuery, nil, []any{&s.OID, &name.Schema, &name.Table}, func() {
		if want(name) {
			d := &described{Table: change.Table{Name: name, ID: strconv.FormatUint(uint64(s.OID), 10)}}
			found, oids, byOID[s.OID] = append(found, d), append(oids, s.OID), d
		}
	})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	var (
		roots []uint32
		t     change.Table
	)
	err = each(ctx, conn, tablesQuery, []any{oids},
		[]any{&s.OID, &s.Kind, &s.FileNode, &s.Attributes, &s.Unlogged, &s.Identity, &s.Index, &s.Ancestors, &s.Query, &t.Key, &t.Rows, &t.Bytes}, func() {
			d := byOID[s.OID]
			d.stamp, d.Rows, d.Bytes = s, t.Rows, t.Bytes
			d.ByNameOnly = len(s.Ancestors) > 0 || s.Kind != ordinary && s.Kind != partitioned
			if len(t.Key) > 0 {
				d.Key = t.Key
			}
			if s.Kind == partitioned {
				d.Rows, roots = 0, append(roots, s.OID)
			}
		})
	if err == nil {
		err = db.describeColumns(ctx, conn, oids, byOID)
	}
	if err == nil && len(roots) > 0 {
		err = describePartitions(ctx, conn, roots, byOID)
	}
	return found, err
}

func (db *database) describeColumns(ctx context.Context, conn *pgx.Conn, oids []uint32, tables map[uint32]*described) error {
	var (
		oid   uint32
		c     columnStamp
		use   typeUse
		fill  *string
		types = map[typeUse]change.Type{}
	)
	err := each(ctx, conn, columnsQuery, []any{oids}, []any{&oid, &c.Name, &c.Number, &use.oid, &use.typmod, &c.Xmin, &c.Generated, &fill}, func() {
		d := tables[oid]
		d.Columns = append(d.Columns, change.Column{Name: c.Name, ID: c.Number, Fill: fill})
		d.stamp.Columns, d.uses, types[use] = append(d.stamp.Columns, c), append(d.uses, use), change.Type{}
	})
	if err == nil {
		err = db.resolveTypes(ctx, conn, types)
	}
	if err != nil {
		return err
	}
	for _, d := range tables {
		for i, use := range d.uses {
			column, s := &d.Columns[i], &d.stamp.Columns[i]
			column.Type, s.Type, s.Marks = types[use], db.underDomains(use).oid, db.marksOf(use.oid)
			s.Enum = len(db.labelsOf(s.Type)) > 0
			if s.Type == moneyOID && column.Fill != nil {
				v := change.Vector{Type: column.Type}
				addMoney(&v, []byte(*column.Fill))
				column.Fill = new(v.Text(0))
			}
		}
	}
	return nil
}

func describePartitions(ctx context.Context, conn *pgx.Conn, roots []uint32, tables map[uint32]*described) error {
	var (
		root                 uint32
		p                    partitionStamp
		name, kind, identity string
		unlogged             bool
		key                  []string
		rows, bytes          int64
	)
	into := []any{&root, &p.OID, &p.FileNode, &p.Xmin, &p.Born, &name, &kind, &unlogged, &identity, &key, &rows, &bytes}
	return each(ctx, conn, partitionsQuery, []any{roots}, into, func() {
		d := tables[root]
		// The log has what each leaf's own replica identity gives it.
		keyed := identity != "n" && len(key) > 0 && slices.Equal(key, d.Key)
		if p.Unfit = ""; kind != partitioned && (kind != ordinary || unlogged || identity != fullIdentity && !keyed) {
			p.Unfit = name
		}
		if kind != partitioned {
			d.Rows, d.Bytes = d.Rows+rows, d.Bytes+bytes
		}
		d.stamp.Partitions = append(d.stamp.Partitions, p)
	})
}
