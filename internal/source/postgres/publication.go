package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

// adminPublication is the name that we suggest to an administrator.
const adminPublication = "millrace"

// publication is what the log is filtered by: our own, or an administrator's,
// which we never alter.
type publication struct {
	name string
	oid  uint32
	// complete says that it publishes inserts, updates, deletes and truncates.
	complete, viaRoot, allTables bool
	// members has a token for each of its tables, which is empty if rows or
	// columns are filtered out.
	members map[uint32]string
}

// A token has the ids of the catalog rows that make a table a member, so it
// differs after any break. Without a row of its own, a table is a member by its
// schema or an ancestor, and may have left either for a while; or it may have
// been unlogged, which shows in its file.
const publicationsQuery = `
	WITH schemas AS (%s)
	SELECT p.pubname, p.oid, p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate, p.pubviaroot, p.puballtables,
		coalesce(array_agg(m.oid) FILTER (WHERE m.oid IS NOT NULL), '{}'),
		coalesce(array_agg(coalesce(p.oid || ':' || p.xmin || ':' || m.token, '')) FILTER (WHERE m.oid IS NOT NULL), '{}')
	FROM pg_publication p LEFT JOIN LATERAL (
		SELECT r.prrelid AS oid, CASE WHEN coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NULL THEN r.oid::text END AS token
		FROM pg_publication_rel r WHERE r.prpubid = p.oid
		UNION ALL
		SELECT c.oid, 'file ' || c.relfilenode || array_to_string(ARRAY(
			SELECT concat(' ', r.oid, '/', s.oid, '/', d.xmin, '/', i.xmin)
			FROM (SELECT c.oid UNION SELECT relid FROM pg_partition_ancestors(c.oid)) line
			JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = line.oid AND d.refclassid = 'pg_namespace'::regclass
			LEFT JOIN pg_inherits i ON i.inhrelid = line.oid AND c.relispartition
			LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = line.oid
			LEFT JOIN schemas s ON s.pnpubid = p.oid AND s.pnnspid = d.refobjid ORDER BY line.oid), '')
		FROM pg_get_publication_tables(p.pubname::text) t JOIN pg_class c ON c.oid = t.relid
		WHERE p.pubname !~ '` + ownNames + `' AND NOT EXISTS (SELECT FROM pg_publication_rel r WHERE r.prpubid = p.oid AND r.prrelid = c.oid)
	) m ON TRUE
	WHERE p.pubname = $1 OR p.pubname !~ '` + ownNames + `'
	GROUP BY p.pubname, p.oid, 3, 4, 5 ORDER BY 1`

func (l *log) publications(ctx context.Context) (all []*publication, err error) {
	var (
		p      publication
		oids   []uint32
		tokens []string
	)
	schemas := "TABLE pg_publication_namespace"
	if l.db.major < 15 {
		schemas = "SELECT 0::oid AS oid, 0::oid AS pnpubid, 0::oid AS pnnspid"
	}
	err = l.db.each(ctx, fmt.Sprintf(publicationsQuery, schemas), []any{l.name},
		[]any{&p.name, &p.oid, &p.complete, &p.viaRoot, &p.allTables, &oids, &tokens}, func() {
			found := p
			found.members = make(map[uint32]string, len(oids))
			for i, oid := range oids {
				found.members[oid] = tokens[i]
			}
			all = append(all, &found)
		})
	return all, err
}

// candidate is a table that a sync wants from the log.
type candidate struct {
	change.Table
	stamp *stamp
	// obstacle says why it must not be published, if it must not.
	obstacle *source.Problem
	owned    bool
	// strictIdentity says that the server refuses updates when a generated
	// column is part of a full identity.
	strictIdentity bool
}

func oidOf(t change.Table) uint32 {
	oid, _ := strconv.ParseUint(t.ID, 10, 32) // Discover wrote it
	return uint32(oid)
}

func (c *candidate) notLogged(why, fix string) *source.Problem {
	return &source.Problem{Table: c.Name, Warning: true, Fix: fix, Message: fmt.Sprintf("%s %s, so it is copied whole at each catch-up", c.Name, why)}
}

// findObstacle keeps us from publishing a table without a replica identity,
// which would make the application's UPDATE and DELETE on it fail.
func (c *candidate) findObstacle(selected map[uint32]bool) *source.Problem {
	s, table := c.stamp, quoteTable(c.Name)
	var fixes []string
	for _, p := range s.Partitions {
		if p.Unfit != "" {
			fixes = append(fixes, "ALTER TABLE "+p.Unfit+" REPLICA IDENTITY FULL;")
		}
	}
	switch {
	case s.Kind != ordinary && s.Kind != partitioned:
		return c.notLogged("is no table that the log carries", "-- Give "+comment(table)+" the setting mode: full.")
	case s.Unlogged:
		return c.notLogged("is unlogged", "ALTER TABLE "+table+" SET LOGGED;")
	case slices.ContainsFunc(s.Ancestors, func(oid uint32) bool { return selected[oid] }):
		return c.notLogged("is a partition of another selected table", "-- Leave "+comment(table)+" out, or give it the setting mode: full.")
	case s.Identity != fullIdentity && (s.Identity == "n" || len(c.Key) == 0):
		return c.notLogged("has no primary key or replica identity that the log can use",
			lines(append([]string{"ALTER TABLE " + table + " REPLICA IDENTITY FULL;"}, fixes...)...))
	case len(fixes) > 0:
		return c.notLogged("has partitions that are unlogged, foreign or without its replica identity", lines(fixes...))
	case slices.ContainsFunc(s.Columns, func(col columnStamp) bool {
		return col.Generated != "" && (slices.Contains(c.Key, col.Name) || s.Identity == fullIdentity && c.strictIdentity)
	}):
		return c.notLogged("has a generated column in its replica identity", "-- Give "+comment(table)+" a replica identity of plain columns.")
	}
	return nil
}

// plan is what it takes to get some tables from the log.
type plan struct {
	tables []*candidate
	// chosen is nil if our own publication is still to be made.
	chosen    *publication
	mayCreate bool
}

func (l *log) plan(ctx context.Context, tables []change.Table) (*plan, error) {
	p, selected, oids := &plan{}, map[uint32]bool{}, []uint32{}
	for _, t := range tables {
		selected[oidOf(t)], oids = true, append(oids, oidOf(t))
	}
	var foreign []uint32
	err := l.db.row(ctx, `SELECT has_database_privilege(current_database(), 'CREATE') AND NOT pg_is_in_recovery(),
		ARRAY(SELECT oid FROM pg_class WHERE oid = ANY($1) AND NOT pg_has_role(relowner, 'USAGE'))`, []any{oids}, &p.mayCreate, &foreign)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		c := &candidate{Table: t, stamp: stampOf(t), owned: !slices.Contains(foreign, oidOf(t)), strictIdentity: l.db.major >= 18}
		c.obstacle = c.findObstacle(selected)
		p.tables, p.mayCreate = append(p.tables, c), p.mayCreate && (c.owned || c.obstacle != nil)
	}
	all, err := l.publications(ctx)
	if err != nil {
		return nil, err
	}
	p.chosen = l.choose(all, p)
	return p, nil
}

// choose keeps to the publication that was asked for or used before. A role
// that cannot make its own takes the one that serves it best.
func (l *log) choose(all []*publication, p *plan) (best *publication) {
	names := []string{l.reader.Publication}
	if l.reader.Publication == "" {
		last, _ := readCheckpoint(l.reader.At) // Attach reports a bad one
		names = []string{last.Publication, l.name}
	}
	for _, name := range names {
		if i := slices.IndexFunc(all, func(pub *publication) bool { return pub.name == name }); i >= 0 {
			return all[i]
		}
	}
	if l.reader.Publication != "" || p.mayCreate {
		return nil
	}
	most := 0
	for _, pub := range all {
		carried := 0
		for _, c := range p.tables {
			if pub.cover(c).Token != "" {
				carried++
			}
		}
		if carried > most || carried == most && pub.name == adminPublication {
			best, most = pub, carried
		}
	}
	return best
}

func (pub *publication) cover(c *candidate) source.Coverage {
	problem, alter := c.obstacle, "ALTER PUBLICATION "+quote(pub.name)
	switch {
	case problem != nil:
	case !pub.complete:
		problem = c.notLogged("is in publication "+pub.name+", which leaves some operations out", alter+" SET (publish = 'insert, update, delete, truncate');")
	case c.stamp.Kind == partitioned && !pub.viaRoot:
		problem = c.notLogged("is partitioned, and publication "+pub.name+" does not publish by the root", alter+" SET (publish_via_partition_root = true);")
	case pub.members[c.stamp.OID] == "":
		problem = c.notLogged("is not in publication "+pub.name+" with all its rows and columns", pub.addStatements(c))
	case pub.viaRoot && slices.ContainsFunc(c.stamp.Ancestors, pub.has):
		problem = c.notLogged("is a partition that the log names by its root", "-- Select the partitioned table in place of "+comment(quoteTable(c.Name))+".")
	default:
		return source.Coverage{Token: pub.members[c.stamp.OID]}
	}
	return source.Coverage{Problem: *problem}
}

func (pub *publication) has(oid uint32) bool {
	_, listed := pub.members[oid]
	return listed
}

// addStatements publish a table whole. Only leaving rids it of a filter.
func (pub *publication) addStatements(c *candidate) string {
	alter, table := "ALTER PUBLICATION "+quote(pub.name), " TABLE ONLY "+quoteTable(c.Name)+";"
	if pub.has(c.stamp.OID) {
		return lines(alter+" DROP"+table, alter+" ADD"+table)
	}
	return alter + " ADD" + table
}

func (p *plan) createStatement(name string) string {
	var tables []string
	for _, c := range p.tables {
		if c.obstacle == nil {
			tables = append(tables, "ONLY "+quoteTable(c.Name))
		}
	}
	statement := "CREATE PUBLICATION " + quote(name)
	if len(tables) > 0 {
		statement += " FOR TABLE " + strings.Join(tables, ", ")
	}
	return statement + " WITH (publish_via_partition_root = true);"
}

// missing returns the problem of having no publication and no way to make one.
func (l *log) missing(p *plan) *source.Problem {
	switch name := l.reader.Publication; {
	case p.chosen != nil:
		return nil
	case name != "":
		return &source.Problem{Message: "publication " + name + " does not exist", Fix: p.createStatement(name)}
	case p.mayCreate:
		return nil
	default:
		return &source.Problem{
			Message: "no publication has the tables, and the role lacks the privileges to make one (CREATE on the database, and owning the tables)",
			Fix:     p.createStatement(adminPublication),
		}
	}
}
