package postgres_test

import (
	"testing"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/source/postgres"
	"github.com/millrace/millrace/internal/source/sourcetest"
	"github.com/millrace/millrace/internal/testserver"
)

func TestConformance(t *testing.T) {
	newDatabase := func(t *testing.T) sourcetest.Database {
		db := testserver.Postgres(t)
		at, err := endpoint.Parse(db.URL, "")
		if err != nil {
			t.Fatal(err)
		}
		session := db.Connect()
		return sourcetest.Database{Endpoint: at, Schema: "public", Exec: func(statement string) error {
			_, err := session.Exec(t.Context(), statement)
			return err
		}}
	}
	sourcetest.Run(t, postgres.Open, newDatabase)
	sourcetest.RunLogged(t, postgres.Open, newDatabase)
}
