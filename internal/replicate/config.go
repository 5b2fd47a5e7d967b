package replicate

import (
	"time"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/sink"
)

// Mode says how a table's changes are found.
type Mode string

// The modes.
const (
	Full Mode = "full" // copy the whole table at each run
	CDC  Mode = "cdc"  // copy it once, then read the log
)

// Modes lists the valid modes.
var Modes = []Mode{Full, CDC}

// Config describes a sync. Zero values mean the defaults.
type Config struct {
	// Name identifies the sync in its target; by default it is From without
	// credentials.
	Name     string
	From, To endpoint.Endpoint
	// Schema takes all tables; by default each keeps its source schema's name.
	Schema string
	// Defaults apply to every table where its Rule is silent.
	Defaults Options
	// Tables selects tables; none means every table.
	Tables []Rule
	// Connections caps the connections that copy at once.
	Connections int
	// Interval is how often a following sync copies the tables that no log
	// carries, and tries failed tables again.
	Interval time.Duration
}

// Rule selects tables and gives them options. Of the rules that match a table,
// the most specific one wins.
type Rule struct {
	// Pattern is TABLE or SCHEMA.TABLE, where * stands for any text.
	Pattern string
	Options
}

// Options are the settings of a table.
type Options struct {
	Mode  Mode
	Write sink.WriteMode
	Unfit sink.UnfitPolicy
}
