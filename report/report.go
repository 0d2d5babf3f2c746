// Package report brings VPAs' recommendations back: to people as tables and
// pages, and to Git as edits of the manifests that the workloads came from.
//
//	snapshot, err := report.FromCluster(ctx, config, report.Scope{Namespaces: []string{"shop"}})
//	...
//	err = snapshot.Write(os.Stdout, report.Markdown)
package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/report/internal/fetch"
	"github.com/vpagen/vpagen/report/internal/format"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// Scope selects VPAs. The zero value selects the managed ones in all namespaces.
type Scope struct {
	Namespaces []string
	// Unmanaged adds the VPAs that vpagen did not render.
	Unmanaged bool
	// Namesakes also lists the workloads of other namespaces, if the role allows it. One of them may share a source.
	Namesakes bool
	// Workloads also lists those that no VPA targets, and does without VPA's CRDs, as WithPrometheus needs.
	Workloads bool
}

// Snapshot holds VPAs, their targets and the HPAs on those, as they were at one time, in one cluster or several.
type Snapshot struct {
	// readings and states have one entry for each cluster.
	readings []*live.Reading
	states   []*live.State
	options  sizing.Options
}

// FromCluster reads a snapshot with a few paged lists. It only reads.
func FromCluster(ctx context.Context, config *rest.Config, scope Scope) (*Snapshot, error) {
	client, err := cluster.New(config)
	if err != nil {
		return nil, err
	}
	reading, err := fetch.Read(ctx, client, live.Scope(scope))
	if err != nil {
		return nil, err
	}
	reading.Cluster = config.Host
	return newSnapshot(sizing.Options{}, reading)
}

// FromDump reads a snapshot from the YAML or JSON of kubectl get. Errors give name as their place.
func FromDump(name string, dump io.Reader, scope Scope) (*Snapshot, error) {
	reading, err := live.FromDump(name, dump, live.Scope(scope))
	if err != nil {
		return nil, err
	}
	return newSnapshot(sizing.Options{}, reading)
}

// Join returns one snapshot of several clusters, each under the name that is its key.
func Join(clusters map[string]*Snapshot) (*Snapshot, error) {
	var readings []*live.Reading
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		if len(clusters[name].readings) != 1 {
			return nil, fmt.Errorf("the snapshot %q is not of one cluster; join all in one call", name)
		}
		readings = append(readings, clusters[name].readings[0].Named(name))
	}
	return newSnapshot(sizing.Options{}, readings...)
}

// newSnapshot links the objects of each cluster, with the custom kinds of the config.
func newSnapshot(options sizing.Options, readings ...*live.Reading) (*Snapshot, error) {
	options.Config = cmp.Or(options.Config, profiles.Builtin())
	options.Now = cmp.Or(options.Now, time.Now())
	if options.ReadyFor != "" {
		if _, err := options.Config.Profile(options.ReadyFor); err != nil {
			return nil, err
		}
	}
	s := &Snapshot{readings: readings, options: options}
	for _, reading := range readings {
		state, err := reading.Link(options.Config.Kinds)
		if err != nil {
			return nil, err
		}
		s.states = append(s.states, state)
	}
	return s, nil
}

// WithConfig returns the snapshot as seen with a config, which has the prices, the policy of rightsize, the profiles,
// and the kinds that say where a custom workload has its pod template.
func (s *Snapshot) WithConfig(config *profiles.Config) (*Snapshot, error) {
	options := s.options
	options.Config = config
	return newSnapshot(options, s.readings...)
}

// AsOf returns the snapshot with another clock than the machine's. A dump that is old by that clock cuts nothing.
func (s *Snapshot) AsOf(now time.Time) *Snapshot {
	moved := *s
	moved.options.Now = now
	return &moved
}

// Questions are what a report answers beyond its rows and totals. Each may be empty.
type Questions struct {
	// By is a label to group by: a workload's own, or else its Namespace's.
	By string
	// ReadyFor is a profile of the config, for which each workload is judged.
	ReadyFor string
}

// Ask returns the snapshot, with a report that also answers some questions.
func (s *Snapshot) Ask(q Questions) (*Snapshot, error) {
	if q.By != "" && len(validation.IsQualifiedName(q.By)) > 0 {
		return nil, fmt.Errorf("%.100q is no label's key; write it like team or example.com/team", q.By)
	}
	if q.ReadyFor == keys.ProfileNone {
		return nil, fmt.Errorf("%q opts a workload out, and is no profile; name one, such as balanced", q.ReadyFor)
	}
	options := s.options
	options.By, options.ReadyFor = q.By, q.ReadyFor
	return newSnapshot(options, s.readings...)
}

// Row is one container of a report, with the fields of the JSON output: the Subject's, its Container and Replicas,
// and a Comparison each for CPU, in millicores, and Memory, in Mi.
type Row = sizing.Row

// Subject names a VPA and its target by Namespace, VPA, Kind and Workload, and has its Profile and Mode.
type Subject = sizing.Subject

// Comparison sets a Request beside its recommendation: Target, LowerBound, UpperBound and so on.
type Comparison = sizing.Comparison

// Rows returns a row for each container that has a recommendation, the one with the most to change first.
func (s *Snapshot) Rows() []Row { return sizing.Build(s.states, s.options).Containers }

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
	report := sizing.Build(s.states, s.options)
	switch as {
	case Table:
		return format.Table(w, report, format.Screen{Width: terminal.Width(w), Painter: terminal.PainterFor(w)})
	case JSON:
		return output.WriteJSON(w, report)
	case CSV:
		return format.CSV(w, report, s.states)
	case Markdown:
		return format.Markdown(w, report)
	case HTML:
		return format.HTML(w, report, s.states)
	}
	return fmt.Errorf("unknown format %q; use table, json, csv, markdown or html", as)
}
