package launch

import (
	"io"
	"log/slog"
)

// NewLog gives a structured log, of JSON or of key=value lines, from which secrets are removed.
func NewLog(out io.Writer, asJSON bool, redact func(string) string) *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch kind := a.Value.Kind(); {
		case kind == slog.KindTime:
			a.Value = slog.TimeValue(a.Value.Time().UTC())
		case kind == slog.KindString, kind == slog.KindAny && a.Key != slog.LevelKey:
			a.Value = slog.StringValue(redact(a.Value.String()))
		}
		return a
	}}
	if asJSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}
