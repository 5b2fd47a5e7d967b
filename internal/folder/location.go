// Package folder names the folders that hold data files, on this machine, in a
// bucket or on an SFTP server, and lists them all by the same rules. It imports
// no cloud library; package bucket lists buckets through Walk.
package folder

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
)

// The schemes of a Location.
const (
	Local = "file"
	S3    = "s3"
	GCS   = "gs"
	Azure = "azure"
	SFTP  = "sftp"
)

// Location is a folder. It prints without credentials.
type Location struct {
	Scheme string
	// Account is Azure's storage account, and Bucket there the container.
	Account, Bucket string
	// Path is absolute, except in a bucket, where it is the start of the keys:
	// empty, or ending in a slash.
	Path string
	// Server is set for SFTP.
	Server endpoint.Endpoint
}

const forms = "write a path, s3://BUCKET/FOLDER, gs://BUCKET/FOLDER, azure://ACCOUNT/CONTAINER/FOLDER or sftp://USER@HOST/FOLDER"

// Parse reads a URL, or a path relative to dir. Only an SFTP URL is
// percent-decoded: elsewhere a folder's name stands as it is.
func Parse(text, dir string) (Location, error) {
	text = strings.TrimSpace(text)
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		scheme, rest = Local, text
	}
	switch scheme = strings.ToLower(scheme); scheme {
	case Local:
		if rest == "" {
			return Location{}, fault.Usagef("no folder is named; %s", forms)
		}
		path, err := filepath.Abs(endpoint.Endpoint{Dir: dir}.Resolve(rest))
		return Location{Scheme: Local, Path: path}, err
	case S3, GCS, Azure:
		return parseBucket(scheme, rest)
	case SFTP:
		server, err := endpoint.Parse(text, dir)
		if err != nil {
			return Location{}, err
		}
		return OnServer(server)
	}
	return Location{}, fault.Usagef("%s:// is not supported; %s", scheme, forms)
}

// OnServer is the folder that an SFTP endpoint names.
func OnServer(server endpoint.Endpoint) (Location, error) {
	if server.Scheme != SFTP || server.URL.Hostname() == "" {
		return Location{}, fault.Usagef("%s is no SFTP server; write sftp://USER@HOST/FOLDER", server)
	}
	return Location{Scheme: SFTP, Server: server, Path: "/" + strings.Trim(server.URL.Path, "/")}, nil
}

func parseBucket(scheme, rest string) (Location, error) {
	at := Location{Scheme: scheme}
	if scheme == Azure {
		at.Account, rest, _ = strings.Cut(rest, "/")
		at.Account = strings.TrimSuffix(at.Account, ".blob.core.windows.net")
	}
	at.Bucket, at.Path, _ = strings.Cut(rest, "/")
	// The account becomes part of a host's name, to which credentials are sent.
	badAccount := scheme == Azure && (at.Account == "" || strings.Trim(strings.ToLower(at.Account), "abcdefghijklmnopqrstuvwxyz0123456789") != "")
	if at.Bucket == "" || badAccount || strings.ContainsAny(at.Bucket, ":@?#") {
		return Location{}, fault.Usagef("the URL names no bucket; %s, with credentials under cloud: in millrace.yaml", forms)
	}
	if at.Path != "" && !strings.HasSuffix(at.Path, "/") {
		at.Path += "/"
	}
	return at, nil
}

// String is the folder's URL or local path, ending in a slash.
func (l Location) String() string {
	path := strings.TrimSuffix(l.Path, "/") + "/"
	switch l.Scheme {
	case Local:
		return path
	case SFTP:
		return "sftp://" + l.Server.URL.Host + path
	case Azure:
		return "azure://" + l.Account + "/" + l.Bucket + "/" + l.Path
	}
	return l.Scheme + "://" + l.Bucket + "/" + l.Path
}

// Sub is a folder below l, by a path with slashes that cannot lead out of it.
func (l Location) Sub(subfolder string) Location {
	switch subfolder = path.Clean("/" + subfolder)[1:]; {
	case subfolder == "":
	case l.Scheme == Local || l.Scheme == SFTP:
		l.Path = path.Join(l.Path, subfolder)
	default:
		l.Path += subfolder + "/"
	}
	return l
}
