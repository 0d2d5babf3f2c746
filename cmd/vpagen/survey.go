package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// A survey is what init learned of a folder.
type survey struct {
	folder string
	input  *source.Input
	flags  renderFlags
	// layout is what builds the folder itself, as a builder calls it. It is empty for plain manifests.
	layout string
	// deployers and workloads are counted by kind.
	deployers, workloads map[string]int
}

func newSurvey(folder string, input *source.Input, flags renderFlags) survey {
	s := survey{folder: folder, input: input, flags: flags, deployers: map[string]int{}, workloads: map[string]int{}}
	if len(input.Builds) > 0 && filepath.Dir(input.Builds[0].File) == filepath.Clean(folder) {
		s.layout = input.Builds[0].Kind
	}
	objects := kube.Unique(input.Objects(), "")
	for _, o := range objects {
		if o.Deploys != nil {
			s.deployers[o.Kind]++
		}
	}
	for _, w := range kube.NewGraph(objects, nil, "").Link().Workloads {
		if w.KnownKind && len(w.Rollouts) == 0 && w.WhyIneligible(nil) == "" {
			s.workloads[w.Kind]++
		}
	}
	return s
}

func (s survey) expands() bool { return len(s.deployers) > 0 }

// validate fails if a config would be in the wrong place here.
func (s survey) validate() error {
	at := finding.Position{File: s.folder}
	switch choices := slices.Compact(slices.Sorted(slices.Values(s.input.Choices))); {
	case len(choices) > 0:
		return finding.Errorf(at, "this folder has more than one cluster, so nothing was written").
			WithFix("run vpagen init at the top of the checkout, or on one of " + strings.Join(choices, ", "))
	case len(s.workloads) == 0 && !s.expands():
		return finding.Errorf(at, "no workload is in view, so nothing was written").WithFix(nameAFolder)
	}
	return nil
}

func (s survey) host() string {
	var hosts []string
	if s.deployers[kube.FluxKustomizationKind.Kind]+s.deployers[kube.HelmReleaseKind.Kind] > 0 {
		hosts = append(hosts, "Flux")
	}
	if s.deployers[kube.ApplicationKind.Kind]+s.deployers[kube.ApplicationSetKind.Kind] > 0 {
		hosts = append(hosts, "Argo CD")
	}
	layout := "plain manifests"
	if s.layout != "" {
		layout = "a " + s.layout
	}
	if len(hosts) == 0 {
		return layout
	}
	return fmt.Sprintf("%s, for %s: %s", layout, strings.Join(hosts, " and "), formatCounts(s.deployers))
}

func formatCounts(counts map[string]int) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, output.Count(counts[kind], kind))
	}
	return cmp.Or(strings.Join(parts, ", "), "no workloads")
}

func (s survey) print(w io.Writer, file string) {
	line := func(format string, args ...any) {
		output.Printf(w, "%s\n", finding.Printable(fmt.Sprintf(format, args...)))
	}
	line("%s has %s.", s.folder, s.host())
	line("Seen: %s.", formatCounts(s.workloads))
	unseen := slices.DeleteFunc(s.input.Findings.Sorted(), func(f finding.Finding) bool {
		return f.Severity != finding.Error && f.Check != checks.UnseenWorkloads.Name
	})
	if len(unseen) > 0 {
		line("Not seen:")
	}
	for _, f := range unseen {
		line("  %s", f)
	}
	line("")
	line("Wrote %s. It gives every workload a VPA that only recommends.", file)
	line("")
	line("Next:")
	for _, step := range s.nextSteps() {
		line("  %s", step)
	}
}

func (s survey) nextSteps() []string {
	arguments := shellWord(s.folder) + sourceFlags(s.flags.source)
	steps := []string{"vpagen check " + arguments}
	file := filepath.Join(s.folder, "vpas.yaml")
	if s.layout == helm.Kind {
		file = filepath.Join(s.folder, "templates", "vpas.yaml")
	}
	if !s.expands() {
		apply := "vpactl apply -f vpas.yaml --inventory " + inventoryNameFor(s.folder)
		if namespace := s.flags.source.Namespace; namespace != "" {
			apply += " --namespace " + shellWord(namespace)
		}
		return append(steps, "vpagen render "+arguments+" --only-vpas -o vpas.yaml", apply)
	}
	steps = append(steps, "vpagen render "+arguments+" --expand --only-vpas -o "+shellWord(file))
	if s.layout == kustomize.Kind {
		steps = append(steps, "# List vpas.yaml under resources in the kustomization, which must set no namespace.")
	}
	return append(steps,
		"# Commit both files, and run that command with --check in CI.",
		"# On a new cluster the namespaces come later than the VPAs: "+
			"docs/guides/repositories.md shows how to apply those last.")
}

// inventoryNameFor makes a valid ConfigMap name of a folder's.
func inventoryNameFor(folder string) string {
	name := strings.ToLower(filepath.Base(source.Canonical(folder)))
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(name, "-"), "-"), "vpas")
}

// sourceFlags repeats the flags that the next commands need too.
func sourceFlags(options builders.Options) (text string) {
	add := func(flag, value string) {
		if value != "" {
			text += " " + flag + " " + shellWord(value)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(options.Mirrors)) {
		add("--mirror", source.WithoutLogin(from)+"="+options.Mirrors[from])
	}
	for _, file := range options.Values {
		add("--values", file)
	}
	add("--release", options.Release)
	add("--namespace", options.Namespace)
	if options.Offline {
		text += " --offline"
	}
	return text
}

var (
	plainWord = regexp.MustCompile(`^[\w./:=@+,-]+$`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// shellWord quotes a text so that a shell passes it on as it is.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
