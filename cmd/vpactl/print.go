package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// actionOrder is the order of lines and of the summary.
var actionOrder = []applier.Action{
	applier.Created, applier.Configured, applier.Adopted, applier.Recreated, applier.Pruned,
	applier.Orphaned, applier.Restarted, applier.Skipped, applier.Unchanged, applier.Failed,
}

var actionColors = map[applier.Action]terminal.Color{
	applier.Created: terminal.Green, applier.Configured: terminal.Cyan, applier.Adopted: terminal.Cyan,
	applier.Recreated: terminal.Yellow, applier.Pruned: terminal.Yellow, applier.Failed: terminal.Red,
}

// describe names an object. A VPA goes without its kind.
func describe(change applier.Change) string {
	name := strings.TrimPrefix(change.Namespace+"/"+change.Name, "/")
	if change.Kind != kube.VPAKind.Kind {
		name = change.Kind + " " + name
	}
	return finding.Printable(name)
}

// printChanges writes a line for each object that there is something to say about, and a summary.
func printChanges(w io.Writer, result applier.Result, dryRun bool, took time.Duration) {
	shown := slices.DeleteFunc(slices.Clone(result.Changes), func(c applier.Change) bool {
		return c.Action == applier.Unchanged && c.Detail == ""
	})
	slices.SortStableFunc(shown, func(a, b applier.Change) int {
		return cmp.Compare(slices.Index(actionOrder, a.Action), slices.Index(actionOrder, b.Action))
	})
	const widestColumn = 60
	width, painter := 0, terminal.PainterFor(w)
	for _, change := range shown {
		width = max(width, min(len(describe(change)), widestColumn))
	}
	var out strings.Builder
	for _, change := range shown {
		if change.Action == applier.Failed {
			change.Detail = "" // it is on stderr
		}
		action := painter.Paint(actionColors[change.Action], fmt.Sprintf("%-11s", change.Action))
		line := fmt.Sprintf("%s %-*s   %s", action, width, describe(change), finding.Printable(change.Detail))
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	note := ""
	if dryRun {
		note = " (dry run)"
	}
	output.Printf(w, "%s%s in %.1fs%s\n", out.String(), summarize(result), took.Seconds(), note)
}

func summarize(result applier.Result) string {
	var counts []string
	for _, action := range actionOrder {
		if n := result.Count(action); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, action))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "no VPAs")
}

// printFailures gives each cause once: one missing right or namespace fails many objects in the same words.
func printFailures(w io.Writer, changes []applier.Change) {
	var causes []string
	failed := map[string][]applier.Change{}
	for _, change := range changes {
		if change.Action == applier.Failed {
			cause := strings.ReplaceAll(change.Detail, strconv.Quote(change.Name), "")
			if failed[cause] == nil {
				causes = append(causes, cause)
			}
			failed[cause] = append(failed[cause], change)
		}
	}
	for _, cause := range causes {
		first, others := failed[cause][0], ""
		if n := len(failed[cause]) - 1; n > 0 {
			others = fmt.Sprintf(" and %d more", n)
		}
		output.Printf(w, "error: %s%s: %s\n", describe(first), others, finding.Printable(first.Detail))
	}
}

// jsonResult is the output of -o json.
type jsonResult struct {
	DryRun   bool                   `json:"dryRun"`
	Changes  []applier.Change       `json:"changes"`
	Summary  map[applier.Action]int `json:"summary"`
	Warnings []string               `json:"warnings"`
	Error    string                 `json:"error,omitempty"`
}

func writeJSONResult(w io.Writer, result applier.Result, dryRun bool, failure error) error {
	out := jsonResult{
		DryRun: dryRun, Summary: map[applier.Action]int{},
		Changes: append([]applier.Change{}, result.Changes...), Warnings: append([]string{}, result.Warnings...),
	}
	for _, action := range actionOrder {
		out.Summary[action] = result.Count(action)
	}
	if failure != nil {
		out.Error = failure.Error()
	}
	return output.WriteJSON(w, out)
}
