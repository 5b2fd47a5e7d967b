package loading_test

import (
	"archive/zip"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/storage"
	"github.com/millrace/millrace/internal/testserver"
)

const transfer = "data-transfer-object"

func TestTransferFromTheWeb(t *testing.T) {
	p := newProject(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != p.Secrets["key"] {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/cut.csv" {
			w.Header().Set("Content-Length", "100")
		}
		_, _ = io.WriteString(w, "1,a\n")
	}))
	defer server.Close()
	from := func(name string) string {
		return "sourceUrl3: '" + server.URL + "/" + name + "?token=1', targetUrl2: s3://lake/in"
	}
	const login = ", performCertificateValidation: No, sourceUsername1: ann, sourcePassword1: key"
	p.fails(transfer, from("a.csv"), "certificate")
	p.fails(transfer, from("a.csv")+", performCertificateValidation: No", "/a.csv: the server answered 401")
	p.fails(transfer, from("cut.csv")+login, "unexpected EOF")
	p.lacks("lake/in/cut.csv")
	p.succeeds(transfer, from("a.csv")+login+", gzipData: Yes", "to s3://lake/in/a.csv.gz")
	z, err := gzip.NewReader(strings.NewReader(p.read("lake/in/a.csv.gz")))
	p.Must(err)
	if got, err := io.ReadAll(z); string(got) != "1,a\n" {
		t.Errorf("copied %q, %v", got, err)
	}
	p.File("web/b.csv", "2,b")
	p.Must(p.Runner.Services.Buckets.Add(server.URL, "web", p.Dir))
	p.succeeds(transfer, from("b.csv"))
	p.Contains(p.read("lake/in/b.csv"), "2,b")
}

func (p project) zip(name string, entries ...string) {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for _, entry := range entries {
		out, err := w.Create(entry)
		p.Must(err)
		_, err = io.WriteString(out, entry)
		p.Must(err)
	}
	p.Must(w.Close())
	p.File(name, archive.String())
}

func TestTransferUnpacksOnlyIntoItsFolder(t *testing.T) {
	p := newProject(t)
	p.zip("two.zip", "a.csv", "sub/b.csv")
	p.succeeds(transfer, "sourceUrl: two.zip, targetUrl: out, unpackZipFile: Yes")
	p.Contains(p.read("out/a.csv")+p.read("out/sub/b.csv"), "a.csvsub/b.csv")
	p.zip("odd.zip", "../c.csv")
	p.fails(transfer, "sourceUrl: odd.zip, targetUrl: out, unpackZipFile: Yes", "names no file inside")
	p.lacks("c.csv")
	p.Refuses(alone(transfer, "sourceUrl: s3://lake/../two.zip, targetUrl: out"), "leads out of")
}

func TestARefusedArchiveLeavesNoFile(t *testing.T) {
	p := newProject(t)
	for want, last := range map[string]zip.FileHeader{
		"more than 256 GiB":       {Name: "b.csv", UncompressedSize64: 257 << 30},
		"b.csv: zip: not a valid": {Name: "b.csv", CompressedSize64: 4, UncompressedSize64: 1},
		"names no file inside":    {Name: "../b.csv"},
	} {
		var archive strings.Builder
		w := zip.NewWriter(&archive)
		_, err := w.Create("a.csv")
		p.Must(err)
		out, err := w.CreateRaw(&last)
		p.Must(err)
		_, err = io.WriteString(out, "1,a\n")
		p.Must(err)
		p.Must(w.Close())
		p.File("in.zip", archive.String())
		p.fails(transfer, "sourceUrl: in.zip, targetUrl: out, unpackZipFile: Yes", want)
		p.lacks("out/a.csv")
	}
}

func TestTransferToAndFromSFTP(t *testing.T) {
	p, server := newProject(t), testserver.StartSFTP(t)
	url := func(path string) string {
		return "'sftp://" + server.Login + path + "?ssh_passphrase=" + server.Passphrase + "&ssh_known_hosts=" + server.KnownHosts + "&ssh_key=" + server.Key + "'"
	}
	p.File("a.csv", "1,a")
	p.Must(os.Chmod(server.Home, 0o777))
	p.succeeds(transfer, "sourceUrl: a.csv, targetUrl: "+url("/in"))
	p.succeeds(transfer, "sourceUrl: "+url("/in/a.csv")+", targetUrl: back, targetObjectName: b.csv")
	p.Contains(p.read("back/b.csv"), "1,a")
}

func TestASandboxKeepsFilesAsTheyAre(t *testing.T) {
	p := newProject(t)
	p.Runner.Services.Sandbox = &storage.Sandbox{Dir: t.TempDir()}
	p.SQL("CREATE TABLE t (id integer)")
	p.File("lake/in/a.csv", "1")
	p.succeeds(transfer, "sourceUrl: s3://lake/in/a.csv, targetUrl: s3://lake/in, targetObjectName: b.csv")
	p.lacks("lake/in/b.csv")
	p.succeeds("s3-load", intoT+", purgeFiles: true", "loaded 2 files")
	p.succeeds("s3-load", intoT+", forceLoad: true", "loaded nothing")
	p.Contains(p.read("lake/in/a.csv"), "1")
	p.fails("s3-load", "s3ObjectPrefix: s3://other, targetTable: t", "a test does not reach s3://other/")
}
