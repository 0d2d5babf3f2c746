// Package report brings VPAs' recommendations back: to people as tables and
// pages, and to Git as edits of the manifests that the workloads came from.
//
//	snapshot, err := report.FromCluster(ctx, config, report.Scope{Namespaces: []string{"shop"}})
//	...
//	err = snapshot.Write(os.Stdout, report.Markdown)
package report

import (
	"context"
	"fmt"
	"io"

	"k8s.io/client-go/rest"

	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/report/internal/format"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// Scope selects VPAs. The zero value selects the managed ones in all namespaces.
type Scope struct {
	Namespaces []string
	// Unmanaged adds the VPAs that vpagen did not render.
	Unmanaged bool
}

// Snapshot holds VPAs, their targets and the HPAs on those, as they were at one time.
type Snapshot struct{ state *live.State }

// FromCluster reads a snapshot with a few paged lists. It only reads.
func FromCluster(ctx context.Context, config *rest.Config, scope Scope) (*Snapshot, error) {
	client, err := cluster.New(config)
	if err != nil {
		return nil, err
	}
	return newSnapshot(live.FromCluster(ctx, client, live.Scope(scope)))
}

// FromDump reads a snapshot from the YAML or JSON of kubectl get. Errors give name as their place.
func FromDump(name string, dump io.Reader, scope Scope) (*Snapshot, error) {
	data, err := yaml.ReadAll(dump, name, yaml.MaxInputBytes)
	if err != nil {
		return nil, err
	}
	return newSnapshot(live.FromDump(name, data, live.Scope(scope)))
}

func newSnapshot(state *live.State, err error) (*Snapshot, error) {
	if err != nil {
		return nil, err
	}
	return &Snapshot{state}, nil
}

// Format is a form that a report can take.
type Format string

// The formats.
const (
	Table    Format = "table"
	JSON     Format = "json"
	CSV      Format = "csv"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// Write writes the report. If w is a terminal, a Table is coloured and fitted to it.
func (s *Snapshot) Write(w io.Writer, as Format) error {
	report := sizing.Build(s.state)
	switch as {
	case Table:
		return format.Table(w, report, format.Screen{Width: terminal.Width(w), Painter: terminal.PainterFor(w)})
	case JSON:
		return format.JSON(w, report)
	case CSV:
		return format.CSV(w, report)
	case Markdown:
		return format.Markdown(w, report)
	case HTML:
		return format.HTML(w, report)
	}
	return fmt.Errorf("unknown format %q; use table, json, csv, markdown or html", as)
}
