package project

import (
	"time"

	"github.com/millrace/millrace/internal/yamlfile"
)

// serverKeys are the settings of millrace serve that take effect without a restart.
type serverKeys struct {
	Retention yamlfile.Located[time.Duration] `yaml:"retention"`
}

func (p *Project) readServer() error {
	retention := p.file.Server.Retention
	if p.Retention = retention.Value; retention.Line > 0 && p.Retention < time.Second {
		return yamlfile.Errorf(p.path(), retention.Line, "retention must be a time such as 90d; leave it out to keep all runs")
	}
	return nil
}
