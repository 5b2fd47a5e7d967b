package cli

import (
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/launch"
)

// logFormat is the flag of the commands that run unattended.
type logFormat string

func (f *logFormat) declare(flags *pflag.FlagSet) {
	flags.StringVar((*string)(f), "log-format", "text", "the log's `FORMAT`: text, which is key=value, or json")
}

func (a *app) newLog(format logFormat) (*slog.Logger, error) {
	if format != "text" && format != "json" {
		return nil, fault.Usagef("--log-format must be text or json")
	}
	return launch.NewLog(a.Stderr, a.json || format == "json", a.secrets.Redact), nil
}
