package binlog

import "bytes"

// Statement is the content of a Query event.
type Statement struct {
	Text []byte
	// Schema is the session's default database.
	Schema string
	// Collation is the id of one in the character set of Text.
	Collation int
	// ANSIQuotes and NoBackslashEscapes are from the session's sql_mode.
	ANSIQuotes, NoBackslashEscapes bool
	// Uncertain says that the statement failed part of the way, or may mean a
	// temporary table.
	Uncertain bool
	// Written names the databases that it changed, through triggers too. It
	// is nil if the server does not say.
	Written []string
}

// Statement reads a Query event.
func (e Event) Statement() (s Statement, err error) {
	c := e.body()
	c.take(8) // the thread, and how long it took
	schemaSize, failure, statusSize := c.int(1), c.int(2), c.int(2)
	if e.code() == typeExecuteLoad {
		c.take(13) // the file, and its place in the text
	}
	s.readStatus(cursor{rest: c.take(statusSize)})
	s.Schema = string(c.take(schemaSize))
	c.take(1)
	s.Text, s.Uncertain = c.rest, failure != 0 || e.flags()&flagThreadSpecific != 0
	if forms[e.code()].compressed && !c.failed {
		s.Text, err = inflate(c.rest)
		return s, err
	}
	return s, c.err()
}

// The session variables of a statement that we read, or whose size varies.
const (
	statusSQLMode  = 1
	statusCharset  = 4
	statusTimeZone = 5
	statusCatalog  = 6
	statusInvoker  = 11
	statusWritten  = 12
)

// statusSizes has the other variables that may come before the last we read.
var statusSizes = map[int]int{0: 4, 3: 4, 7: 2, 8: 2, 9: 8, 10: 4}

// readStatus stops at an unknown variable, as servers do: it has no length.
func (s *Statement) readStatus(c cursor) {
	const ansiQuotes, noBackslashEscapes, tooMany = 1 << 2, 1 << 20, 254
	for len(c.rest) > 0 {
		switch variable := c.int(1); variable {
		case statusSQLMode:
			mode := c.uint(8)
			s.ANSIQuotes, s.NoBackslashEscapes = mode&ansiQuotes != 0, mode&noBackslashEscapes != 0
		case statusCharset:
			s.Collation = c.int(2)
			c.take(4)
		case statusTimeZone, statusCatalog:
			c.take(c.int(1))
		case statusInvoker:
			c.take(c.int(1))
			c.take(c.int(1))
		case statusWritten:
			for n := c.int(1); n > 0 && n != tooMany; n-- {
				s.Written = append(s.Written, string(c.take(bytes.IndexByte(c.rest, 0))))
				c.take(1)
			}
		default:
			size, known := statusSizes[variable]
			if !known {
				return
			}
			c.take(size)
		}
	}
}
