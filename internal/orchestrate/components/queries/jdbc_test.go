package queries

import (
	"testing"

	"github.com/millrace/millrace/internal/orchestrate"
)

// The expected modes are those that each Java driver documents for the options.
func TestJDBCOptionsAskForNoLessTLS(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:postgresql://h/d?ssl=true": "postgres://h/d?sslmode=verify-full",
		"jdbc:postgresql://h/d?ssl":      "postgres://h/d?sslmode=verify-full",
		"jdbc:postgresql://h/d?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory": "postgres://h/d?sslmode=require",
		"jdbc:postgresql://h/d?ssl=true&sslmode=verify-ca&sslrootcert=ca.pem":               "postgres://h/d?sslmode=verify-ca&sslrootcert=ca.pem",
		"jdbc:postgresql://h/d?user=u&password=p%40&ApplicationName=a&loginTimeout=3":       "postgres://u:p%40@h/d?application_name=a&connect_timeout=3",
		"jdbc:mysql://h/d?useSSL=false":                                                     "mysql://h/d?sslmode=disable",
		"jdbc:mysql://h/d?useSSL=true&requireSSL=true":                                      "mysql://h/d?sslmode=require",
		"jdbc:mysql://h/d?useSSL=true&verifyServerCertificate=true":                         "mysql://h/d?sslmode=verify-ca",
		"jdbc:mysql:aurora://h/d?useSSL=false&sslMode=VERIFY_IDENTITY":                      "mysql://h/d?sslmode=verify-full",
		"jdbc:mariadb://h/d?useSsl=true&serverSslCert=ca.pem":                               "mysql://h/d?sslmode=verify-full&sslrootcert=ca.pem",
		"jdbc:mariadb://h/d?useSSL=true&trustServerCertificate=true":                        "mysql://h/d?sslmode=require",
		"jdbc:mariadb://h/d?sslMode=trust":                                                  "mysql://h/d?sslmode=require",
	} {
		c, err := address{place: text}.resolve(&orchestrate.Step{Services: new(orchestrate.Services)})
		if err != nil || c.at.URL.String() != want {
			t.Errorf("%s: got %v, %v; want %s", text, c.at.URL, err, want)
		}
	}
}
