package settings

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAConnectionComesBackAsItWasAndShowsNoPassword(t *testing.T) {
	for _, url := range []string{
		"postgres://reader:hunter2@db:5432/shop?sslmode=verify-full&sslrootcert=certs/ca.pem",
		"postgres://a%40b:${secret.shop}@${secret.host}:${secret.port}/my%20shop?options=-c%20a%3Db",
		"mysql://u:hun@ter2@[::1]:3306/d?ssh=me@bastion:22&ssh_passphrase=hunter2",
		"postgres://u:hunter2/with/slashes@db/shop", "postgres://u:1234/hunter2@db/shop", "u:hunter2@db",
		"https://api.example.com/v1/orders?api_key=hunter2&page=1",
		"salesforce://id:hunter2@example.com", "sqlite:data/shop.db", "s3://bucket/a/b", "file:///data/lake", "${secret.url}",
		"s3://bucket/in box/year=2026/o_?_*.csv", "file://my data/*.csv", "s3://id:hunter2@bucket/a",
	} {
		read, _ := parseConnection(url)
		sent, _ := json.Marshal(read)
		var form Connection
		_ = json.Unmarshal(sent, &form)
		if got, err := form.url(url, new(vault)); got != url || strings.Contains(string(sent), "ter2") {
			t.Errorf("%s was shown as %s, and came back as %s, %v", url, sent, got, err)
		}
	}
}

func TestAnOutlineHasNoLoginAndNoOptions(t *testing.T) {
	for text, want := range map[string]string{
		"":                "",
		"shop":            "shop",
		"data/*.csv":      "data/*.csv",
		"sqlite:shop.db":  "sqlite:shop.db",
		"s3://lake/*.csv": "s3://lake/*.csv",

		"postgres://reader:hunter2@db:5432/shop?sslmode=require": "postgres://db:5432/shop",
		"https://api.example.com/v1?k=hunter2":                   "https://api.example.com/v1",
		"azure://lake/in?sig=hunter2":                            "azure://lake/in",
		"postgres://u:hunter2/with/slashes@db/shop":              "***",
		"host=db password=hunter2":                               "***",
	} {
		if got := Outline(text); got != want {
			t.Errorf("the outline of %s is %s, want %s", text, got, want)
		}
	}
}
