package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/pgwire"
)

const (
	vendor   = "postgres"
	moneyOID = pgwire.MoneyOID
	// firstUserOID is above all built-in objects.
	firstUserOID = 10000
)

// pgType is a row of pg_type.
type pgType struct {
	// base and typmod are a domain's; element is an array's.
	base, element uint32
	typmod        int32
	// parts are the types that its values are made of.
	parts []uint32
	// marks change when the text of stored values does: one for each label of
	// an enum, or one for all fields of a composite.
	marks []string
	// labels are an enum's, sorted.
	labels []string
}

const typesQuery = `
	WITH RECURSIVE direct AS NOT MATERIALIZED (
		SELECT t.oid, array_remove(ARRAY[t.typbasetype, t.typelem], 0::oid)
			|| ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped)
			|| ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) AS parts
		FROM pg_type t
	), used AS (
		SELECT unnest($1::oid[]) AS oid
		UNION SELECT unnest(parts) FROM used JOIN direct USING (oid)
	)
	SELECT t.oid, t.typbasetype, CASE WHEN t.typinput = 'array_in'::regproc THEN t.typelem ELSE 0::oid END, t.typtypmod, d.parts,
		ARRAY(SELECT e.oid || ':' || e.xmin FROM pg_enum e WHERE enumtypid = t.oid ORDER BY e.oid)
		|| ARRAY(SELECT t.oid || ':' || string_agg(attnum || '=' || atttypid, ',' ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 HAVING count(*) > 0),
		ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid)
	FROM used JOIN pg_type t USING (oid) JOIN direct d USING (oid)`

// loadTypes refreshes some types and their parts. The caller holds db.mu.
func (db *database) loadTypes(ctx context.Context, conn *pgx.Conn, oids []uint32) error {
	var (
		oid uint32
		t   pgType
	)
	slices.Sort(oids)
	return each(ctx, conn, typesQuery, []any{slices.Compact(oids)}, []any{&oid, &t.base, &t.element, &t.typmod, &t.parts, &t.marks, &t.labels}, func() {
		slices.Sort(t.labels)
		loaded := t
		db.types[oid] = &loaded
	})
}

// typeUse is a type as a column has it.
type typeUse struct {
	oid    uint32
	typmod int32
}

// underDomains returns the type that a domain is made from.
func (db *database) underDomains(use typeUse) typeUse {
	for t := db.types[use.oid]; t != nil && t.base != 0; t = db.types[use.oid] {
		use = typeUse{t.base, t.typmod}
	}
	return use
}

// plainType maps a type whose domains are resolved.
func (db *database) plainType(use typeUse) change.Type {
	return pgwire.PlainType(use.oid, use.typmod, db.moneyScale)
}

// builtIn returns the built-in type that holds a type's text in any database,
// and the brackets that make it an array.
func (db *database) builtIn(use typeUse) (_ typeUse, brackets string) {
	if use = db.underDomains(use); db.types[use.oid] != nil && db.types[use.oid].element != 0 {
		use, brackets = db.underDomains(typeUse{db.types[use.oid].element, use.typmod}), "[]"
	}
	if t := db.types[use.oid]; use.oid >= firstUserOID || t == nil || t.element != 0 {
		use = typeUse{pgtype.TextOID, -1}
	}
	return use, brackets
}

// resolveTypes maps the given uses. The caller holds db.mu.
func (db *database) resolveTypes(ctx context.Context, conn *pgx.Conn, uses map[typeUse]change.Type) error {
	var all []uint32
	for use := range uses {
		all = append(all, use.oid)
	}
	if err := db.loadTypes(ctx, conn, all); err != nil {
		return fmt.Errorf("read types: %w", err)
	}
	var (
		order   []typeUse
		oids    []uint32
		typmods []int32
		names   []string
	)
	for use := range uses {
		native, _ := db.builtIn(use)
		order, oids, typmods = append(order, use), append(oids, native.oid), append(typmods, native.typmod)
	}
	if err := conn.QueryRow(ctx, `SELECT ARRAY(SELECT format_type(o, m) FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY u(o, m, n) ORDER BY n)`,
		oids, typmods).Scan(&names); err != nil {
		return fmt.Errorf("name types: %w", err)
	}
	for i, use := range order {
		if strings.HasPrefix(names[i], "reg") { // it names an object that only this database has
			names[i] = "text"
		}
		t := db.plainType(db.underDomains(use))
		_, brackets := db.builtIn(use)
		if names[i]+brackets == "money[]" && !db.plainMoney { // its text means nothing in another locale
			names[i] = "text"
		}
		t.Native, t.Vendor = names[i]+brackets, vendor
		uses[use] = t
	}
	return nil
}

func (db *database) labelsOf(oid uint32) []string {
	if t := db.types[oid]; t != nil {
		return t.labels
	}
	return nil
}

// marksOf gathers the marks of a type and all its parts.
func (db *database) marksOf(oid uint32) []string {
	t := db.types[oid]
	if t == nil {
		return nil
	}
	marks := slices.Clone(t.marks)
	for _, part := range t.parts {
		marks = append(marks, db.marksOf(part)...)
	}
	return marks
}
