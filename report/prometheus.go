package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/evidence/prometheus"
)

// DefaultHistory is how much of it Prometheus is asked for.
const DefaultHistory = 14 * 24 * time.Hour

// Prometheus is a server with the history of one cluster's usage.
type Prometheus struct {
	// URL is what comes before /api/v1/query. Selector has matchers, if the server has several clusters.
	URL, Selector string
	// HTTPConfigFile has the credentials, the settings of TLS and the headers, as promtool takes them.
	HTTPConfigFile string
	// History is rounded up to hours, and the server must have all of it. If it is zero, as much of
	// DefaultHistory is taken as there is.
	History time.Duration
	// Progress, if set, is told how much of the work is done.
	Progress func(done, total int)
}

// ErrShortHistory is the error for a Prometheus that has less than the History that was asked for.
var ErrShortHistory = errors.New("it has less history than was asked for")

// WithPrometheus returns the snapshot of one cluster, with a second source of evidence. The history ends at the
// snapshot's clock.
func (s *Snapshot) WithPrometheus(ctx context.Context, p Prometheus) (*Snapshot, error) {
	if len(s.readings) != 1 || p.History < 0 {
		return nil, errors.New("a Prometheus is for the past of one cluster; add each before Join")
	}
	reading := *s.readings[0]
	request := prometheus.Request{
		URL: p.URL, Selector: p.Selector, HTTPConfigFile: p.HTTPConfigFile, Namespaces: reading.Namespaces(),
		Progress: p.Progress, Window: evidence.Window{
			End:   s.options.Now.Truncate(time.Minute),
			Hours: int((cmp.Or(p.History, DefaultHistory) + time.Hour - 1) / time.Hour),
		},
	}
	if p.Progress == nil {
		request.Progress = func(int, int) {}
	}
	record, err := prometheus.Read(ctx, request)
	if err != nil {
		return nil, err
	}
	// A server drops its oldest data in blocks, so one that keeps as much may just miss it.
	if record.Seen < record.Length()*49/50 {
		seen := evidence.Age(record.Seen)
		if p.History > 0 {
			return nil, fmt.Errorf("reading Prometheus at %s: %w, %s of %s; lower --history, or raise its retention",
				p.URL, ErrShortHistory, seen, evidence.Age(record.Length()))
		}
		record.Warnings = slices.Insert(record.Warnings, 0, fmt.Sprintf("Prometheus has only %s of the %s that it is "+
			"asked for, so an earlier peak is not seen; raise its retention", seen, evidence.Age(record.Length())))
	}
	reading.Record = record
	return newSnapshot(s.options, &reading)
}
