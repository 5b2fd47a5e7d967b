package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// view is one that stands in the way of a change to its table.
type view struct {
	Name, Definition string
	// Obstacle says why it cannot be created again as it is, if it cannot.
	Obstacle string
	// Trimmings are the statements that give it its owner, grants and comments.
	Trimmings []string
}

// viewsQuery finds the views that use some columns of a table, and the views
// over those, each after all that it reads.
const viewsQuery = `
	WITH RECURSIVE uses AS NOT MATERIALIZED (
		SELECT ev_class AS reader, refobjid AS source, refobjsubid AS attnum FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
		WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass AND ev_class <> refobjid
	), affected AS (
		SELECT reader, 1 AS depth FROM uses WHERE source = to_regclass($1)
			AND ($2::text[] IS NULL OR attnum IN (SELECT attnum FROM pg_attribute WHERE attrelid = source AND attname = ANY ($2)))
		UNION SELECT uses.reader, depth + 1 FROM affected JOIN uses ON source = affected.reader WHERE depth < 100
	)
	SELECT name, format('CREATE VIEW %s %s AS %s', name, 'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(c.oid)),
		CASE WHEN relkind <> 'v' THEN 'is no plain view'
			WHEN relpersistence = 't' THEN 'is a temporary one of another session'
			WHEN NOT pg_has_role(relowner, 'USAGE') THEN 'belongs to the role ' || relowner::regrole
			WHEN relhastriggers OR (SELECT count(*) FROM pg_rewrite WHERE ev_class = c.oid) > 1 OR EXISTS (SELECT FROM pg_attrdef WHERE adrelid = c.oid)
				THEN 'has triggers, rules or defaults'
			ELSE '' END,
		format('ALTER VIEW %s OWNER TO %s', name, relowner::regrole)
		|| ARRAY(SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', name, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
			FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclobjtype = 'r')
		|| ARRAY(SELECT format('GRANT %s %s ON %s TO %s %s', privilege_type, '(' || quote_ident(attname) || ')', name,
				coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
			FROM (SELECT attname, attacl FROM pg_attribute WHERE attrelid = c.oid
				UNION ALL SELECT NULL, coalesce(relacl, acldefault('r', relowner))) lists, aclexplode(attacl))
		|| ARRAY(SELECT format('COMMENT ON %s IS %L', coalesce('COLUMN ' || name || '.' || quote_ident(attname), 'VIEW ' || name), description)
			FROM pg_description LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid WHERE objoid = c.oid AND classoid = 'pg_class'::regclass)
	FROM (SELECT reader, max(depth) AS depth FROM affected GROUP BY reader) a JOIN pg_class c ON c.oid = reader,
		format('%s.%I', relnamespace::regnamespace, relname) AS name
	ORDER BY depth, name`

// dropViews drops the views that use the columns, or any if those are nil.
func (c *conn) dropViews(ctx context.Context, table string, columns []string) (views []view, err error) {
	if err := c.use(ctx, "", func(ctx context.Context) error {
		rows, _ := c.session.Query(ctx, viewsQuery, table, columns) // the rows carry the error
		views, err = pgx.CollectRows(rows, pgx.RowToStructByPos[view])
		return err
	}); err != nil {
		return nil, err
	}
	for _, v := range slices.Backward(views) {
		if v.Obstacle != "" {
			return nil, fmt.Errorf("a column has to change under the view %s, which %s and so cannot be rebuilt; drop the view, run again, and then create it anew", v.Name, v.Obstacle)
		}
		if err := c.execAll(ctx, "DROP VIEW "+v.Name); err != nil {
			return nil, fmt.Errorf("a column has to change under the view %s: %w", v.Name, err)
		}
	}
	return views, nil
}

func (c *conn) restoreViews(ctx context.Context, views []view) error {
	for _, v := range views {
		if err := c.execAll(ctx, append([]string{v.Definition}, v.Trimmings...)...); err != nil {
			return fmt.Errorf("the view %s cannot be rebuilt over the table's new columns, so change or drop it: %w", v.Name, err)
		}
	}
	return nil
}
