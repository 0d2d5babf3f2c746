package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/evidence/promql"
	"github.com/vpagen/vpagen/report"
)

// prometheusFlags go before what each cluster declares.
type prometheusFlags struct{ report.Prometheus }

const noPrometheus = "none"

func (f *prometheusFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.URL, "prometheus", "",
		"also take evidence from the Prometheus at this `URL`; none does without a declared one")
	cmd.Flags().StringVar(&f.Selector, "prometheus-selector", "",
		"the `matchers` of this cluster's series, such as cluster=\"prod-eu\"")
	cmd.Flags().StringVar(&f.HTTPConfigFile, "prometheus-http-config", "",
		"a `file` with its credentials, TLS and headers, as promtool takes it")
	cmd.Flags().Var((*history)(&f.History), "history", "how much history Prometheus must give (default: up to 14d)")
}

// of returns the Prometheus of a cluster. Its URL is empty if there is none.
func (f *prometheusFlags) of(cluster string, declared []report.Cluster) report.Prometheus {
	p := f.Prometheus
	for _, c := range declared {
		if c.Name == cluster {
			p.URL = cmp.Or(p.URL, c.Prometheus.URL)
			p.Selector = cmp.Or(p.Selector, c.Prometheus.Selector)
		}
	}
	if p.URL == noPrometheus {
		p.URL = ""
	}
	return p
}

// check refuses what would be found wrong only after a long read, or be ignored.
func (f *prometheusFlags) check(clusters []string, declared []report.Cluster) error {
	if err := promql.CheckURL(f.URL); err != nil && f.URL != "" && f.URL != noPrometheus {
		return cli.Usagef("--prometheus: %v", err)
	}
	if _, err := promql.Parse(f.Selector); err != nil {
		return cli.Usagef("--prometheus-selector: %v", err)
	}
	readers := map[[2]string]string{}
	for _, cluster := range clusters {
		p := f.of(cluster, declared)
		selector, _ := promql.Parse(p.Selector) // the flag's is checked above, and the config's as that is read
		key := [2]string{strings.TrimRight(p.URL, "/"), selector.String()}
		if other, isTaken := readers[key]; isTaken && other != cluster {
			return cli.Usagef("%s and %s would get the same series of Prometheus; "+
				"declare a url or a selector for each under prometheus in the config", other, cluster)
		} else if p.URL != "" {
			readers[key] = cluster
		}
	}
	if len(readers) == 0 && f.URL == "" && (f.Selector != "" || f.HTTPConfigFile != "" || f.History != 0) {
		return cli.Usagef("there is no Prometheus for its other flags; add --prometheus URL")
	}
	return nil
}

func withPrometheus(cmd *cobra.Command, snapshot *report.Snapshot, p report.Prometheus) (*report.Snapshot, error) {
	progress := terminal.NewProgress(cmd.ErrOrStderr())
	defer progress.Clear()
	// Each answer is large and soon garbage, and the run waits for the server in any case.
	const gcPercent = 30
	defer cli.SetGCPercent(cli.SetGCPercent(gcPercent))
	p.Progress = progress.Update
	return snapshot.WithPrometheus(cmd.Context(), p)
}

// history is a flag such as 14d.
type history time.Duration

func (h *history) Type() string { return "duration" }

func (h *history) String() string {
	if *h == 0 {
		return ""
	}
	return model.Duration(*h).String()
}

func (h *history) Set(text string) error {
	const longest = 400 * 24 * time.Hour
	length, err := model.ParseDuration(text)
	if err != nil || time.Duration(length) < time.Hour || time.Duration(length) > longest {
		return errors.New("write a length of time from 1h to 400d, like 14d")
	}
	*h = history(length)
	return nil
}
