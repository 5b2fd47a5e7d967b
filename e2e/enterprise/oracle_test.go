package enterprise

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace/millrace/internal/conform"
	"github.com/millrace/millrace/internal/source/oracle/oracletest"
	"github.com/millrace/millrace/internal/testserver"
)

type oracleShop struct {
	shop
	server *oracletest.Server
}

func TestOracle(t *testing.T) {
	t.Parallel()
	server := oracletest.New(t)
	for name, test := range map[string]func(oracleShop){
		"Check": oracleShop.testCheck, "Outages": oracleShop.testOutages, "Polling": oracleShop.testPolling, "ChangeFiles": oracleShop.testChangeFiles,
		"LongRowsAndTransactions": oracleShop.testLongRowsAndTransactions,
	} {
		t.Run(name, func(t *testing.T) { test(oracleShop{newShop(t, server.NewDatabase(t)), server}) })
	}
}

// differsFromSource holds the replica of accounts, or of a table like it, against the stand-in's own rows.
func (s oracleShop) differsFromSource(table string) error {
	rows, err := s.server.Rows("SELECT id, note FROM app." + table + " ORDER BY id")
	conform.Must(s.T, err)
	var lines []string
	for _, row := range rows {
		lines = append(lines, fmt.Sprint(row[0], ",", row[1]))
	}
	return s.differs("SELECT id, note FROM raw."+table+" ORDER BY id", strings.Join(lines, "\n"))
}

// The database is mended by nothing but the SQL that check prints.
func (s oracleShop) testCheck() {
	s.server.Set(oracletest.Settings{NoMinimalLogging: true, OnlyKeysLogged: true})
	s.Run("sync", "shop.sync.yaml").Require(1, "no supplemental logging")
	for line := range strings.Lines(s.Run("check", "shop.sync.yaml").Require(1).Stdout) {
		if fix, _, _ := strings.Cut(strings.TrimSpace(line), ";"); strings.HasPrefix(fix, "ALTER ") {
			s.execute(s.Exec, fix)
		}
	}
	s.Run("sync", "shop.sync.yaml").Require(0)
	s.execute(s.Exec, "UPDATE accounts SET id = 3 WHERE id = 2")
	if table := s.Run("sync", "shop.sync.yaml", "--json").Require(0).Tables()["APP.ACCOUNTS"]; table.Message != "" || table.Committed == 0 {
		s.T.Errorf("the table is not streamed: %+v", table)
	}
	conform.Must(s.T, s.differsFromSource("accounts"))
	s.server.Set(oracletest.Settings{OtherDBID: true})
	defer s.server.Set(oracletest.Settings{})
	if found := s.Run("check", "shop.sync.yaml").Require(1); !strings.Contains(found.Stdout, "its DBID is") {
		s.T.Errorf("want the other database named, but %s", found)
	}
}

func (s oracleShop) testOutages() {
	equal := func() error { return s.differsFromSource("accounts") }
	sync := s.Start("sync", "shop.sync.yaml", "--follow")
	sync.Await(equal)
	s.server.Set(oracletest.Settings{Down: true})
	sync.AwaitMessage("ORA-12514")
	s.server.Set(oracletest.Settings{})
	s.execute(s.Exec, "INSERT INTO accounts VALUES (3, 'after a restart')")
	sync.Await(equal)
	sync.Stop(syscall.SIGTERM).Require(0)

	s.execute(s.Exec, "DELETE FROM accounts WHERE id = 1")
	conform.Must(s.T, s.LoseLog())
	if table := s.Run("sync", "shop.sync.yaml", "--json").Require(0).Tables()["APP.ACCOUNTS"]; !table.Recopied() || !strings.Contains(table.Message, "of thread 1 is gone") {
		s.T.Errorf("after the logs were deleted: %+v", table)
	}
	conform.Must(s.T, equal())
}

// This user has nothing but SELECT.
func (s oracleShop) testPolling() {
	s.server.Set(oracletest.Settings{Revoked: []string{"SELECT_CATALOG_ROLE", "FLASHBACK", "LOGMINING", "SET CONTAINER"}})
	s.Write("shop.sync.yaml", `type: sync
from: shop
mode: full
schema: raw
tables:
  APP.WHOLE: {}
  APP.EDITED: {mode: incremental, cursor: CHANGED}
  APP.GROWN: {mode: append, cursor: ID}
  APP.HASHED: {mode: hash}
`)
	tables := []string{"whole", "edited", "grown", "hashed"}
	for _, table := range tables {
		s.execute(s.Exec, "CREATE TABLE "+table+" (id NUMBER(9) PRIMARY KEY, note CLOB, changed DATE)",
			"INSERT INTO "+table+" VALUES (1, 'é', '2020-01-01'), (2, 'b', '2020-01-02')")
	}
	s.Run("sync", "shop.sync.yaml").Require(0)
	s.execute(s.Exec, "DELETE FROM whole WHERE id = 1", "UPDATE edited SET note = 'new', changed = '2021-01-01 10:00:00' WHERE id = 1",
		"INSERT INTO grown (id, note) VALUES (3, 'c')", "UPDATE hashed SET id = 7 WHERE id = 2")
	s.Run("verify", "shop.sync.yaml").Require(1, "differs from the source in 4 tables")
	s.Run("sync", "shop.sync.yaml").Require(0)
	for _, table := range tables {
		conform.Must(s.T, s.differsFromSource(table))
	}
}

func (s oracleShop) testChangeFiles() {
	lake := filepath.Join(s.T.TempDir(), "lake")
	conform.Must(s.T, os.Mkdir(lake, 0o700))
	s.Write("write.sync.yaml", "type: sync\nfrom: shop\nto: file://"+lake+"\nmode: cdc\ntables: [APP.ACCOUNTS]\n")
	s.Write("load.sync.yaml", "type: sync\nfrom: file://"+lake+"\nmode: cdc\nschema: raw\n")
	s.Run("sync", "write.sync.yaml").Require(0)
	s.execute(s.Exec, "BEGIN", "INSERT INTO accounts VALUES (3, 'c')", "DELETE FROM accounts WHERE id = 1", "COMMIT")
	s.Run("sync", "write.sync.yaml").Require(0)
	s.Run("sync", "load.sync.yaml").Require(0)
	conform.Must(s.T, s.differsFromSource("accounts"))

	var got []string
	for _, record := range testserver.ReadLake(s.T, lake) {
		if m := record.Metadata; m["op"] != "r" {
			got = append(got, fmt.Sprintln(m["connector"], m["op"], m["scn"], m["commit_scn"], m["txId"], m["rs_id"], m["ssn"]))
		}
	}
	at := s.server.LastCommit()
	want := []string{
		fmt.Sprintln("oracle c", at.Changes[0], at.SCN, strings.ToLower(at.XID), at.Address, 0), fmt.Sprintln("oracle d", at.Changes[1], at.SCN, strings.ToLower(at.XID), at.Address, 1),
	}
	if !slices.Equal(got, want) {
		s.T.Errorf("the changes are at\n%q, want\n%q", got, want)
	}
}

// Each row's redo is continued over several rows of LogMiner's, and the transaction is too large to be held in memory.
func (s oracleShop) testLongRowsAndTransactions() {
	s.execute(s.Exec, "CREATE TABLE wide (id INTEGER PRIMARY KEY, note VARCHAR2(4000), more VARCHAR2(4000))")
	s.Run("sync", "shop.sync.yaml").Require(0)
	var rows []string
	for id := range 60 {
		rows = append(rows, fmt.Sprintf("(%d, '%[1]d%s', '%[2]s')", id, strings.Repeat("世", 1300)))
	}
	s.execute(s.Exec, "BEGIN", "INSERT INTO wide VALUES "+strings.Join(rows, ", "), "COMMIT", "BEGIN", "DELETE FROM wide", "ROLLBACK")
	if table := s.Run("sync", "shop.sync.yaml", "--json").Require(0).Tables()["APP.WIDE"]; table.Recopied() || table.Committed != 60 {
		s.T.Errorf("the log should have given 60 rows, but %+v", table)
	}
	conform.Must(s.T, s.differsFromSource("wide"))
	conform.Must(s.T, s.differs("SELECT DISTINCT length(more) FROM raw.wide", "1300"))
}
