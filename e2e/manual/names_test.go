package manual

import (
	"context"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/kptdev/krm-functions-sdk/go/fn"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/applier/watch"
	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/fn/kpt"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/profiles"
	"github.com/vpagen/vpagen/report"
)

// promised has each Go name that the manual shows, with the type that programs rely on.
var promised = map[string]bool{
	"fn.Parse":   is[func(string, []byte) ([]fn.Object, error)](fn.Parse),
	"fn.Render":  is[func([]fn.Object, *profiles.Config, fn.Options) fn.Result](fn.Render),
	"fn.Finding": is[error](fn.Finding{}),

	"profiles.Parse": is[func(string, []byte) (*profiles.Config, error)](profiles.Parse),
	"krm.Run":        is[func([]byte, krm.Options) ([]byte, fn.Result)](krm.Run),
	"kpt.Processor":  is[func(*profiles.Config) sdk.ResourceListProcessorFunc](kpt.Processor),

	"applier.New":              is[func(*rest.Config, string) (*applier.Applier, error)](applier.New),
	"applier.FromResult":       is[func(fn.Result) applier.Source](applier.FromResult),
	"applier.RefusalError":     is[error](&applier.RefusalError{Guard: applier.GuardEmpty}),
	"applier.IsImmutableError": is[func(error) bool](applier.IsImmutableError),
	"Applier.Apply": is[func(context.Context, applier.Source, applier.Options) (applier.Result, error)](
		(&applier.Applier{}).Apply),

	"watch.Run":                           is[func(context.Context, *rest.Config, watch.Options) error](watch.Run),
	"watch.ProfileAnnotationLifecycle":    is[func(string) predicate.Predicate](watch.ProfileAnnotationLifecycle),
	"watch.ManagedVPALifecycle":           is[func(string, string) predicate.Predicate](watch.ManagedVPALifecycle),
	"watch.ManagedVPAStructuralLifecycle": is[func(string) predicate.Predicate](watch.ManagedVPAStructuralLifecycle),

	"report.FromCluster": is[func(context.Context, *rest.Config, report.Scope) (*snapshot,
		error)](report.FromCluster),
	"report.FromDump": is[func(string, io.Reader, report.Scope) (*snapshot, error)](report.FromDump),
	"report.Join":     is[func(map[string]*snapshot) (*snapshot, error)](report.Join),
	"Snapshot.Rows":   is[func(*snapshot) []report.Row]((*snapshot).Rows),
	"Snapshot.WithPrometheus": is[func(*snapshot, context.Context, report.Prometheus) (*snapshot, error)](
		(*snapshot).WithPrometheus),
	"Snapshot.Ask": is[func(*snapshot, report.Questions) (*snapshot, error)]((*snapshot).Ask),
	"Snapshot.Rightsize": is[func(*snapshot, *report.Sources, report.RightsizeOptions) (*report.Plan, error)](
		(*snapshot).Rightsize),
	"SourceOptions.Load": is[func([]string, io.Reader, string) (*report.Sources, error)](report.SourceOptions{}.Load),
	"Plan.Save":          is[func(*report.Plan) error]((*report.Plan).Save),
}

type snapshot = report.Snapshot

// is compiles only for a value of the type.
func is[T any](T) bool { return true }

// currentPages leaves out the changelog, which also names what is gone.
func currentPages(t *testing.T) []page {
	t.Helper()
	return slices.DeleteFunc(readPages(t), func(p page) bool { return p.path == "CHANGELOG.md" })
}

func TestEachGoNameOfTheManualIsPromised(t *testing.T) {
	name := regexp.MustCompile(
		`\b(fn|profiles|krm|kpt|applier|watch|report|Applier|Snapshot|SourceOptions|Plan)\.[A-Z]\w+`)
	shown := map[string]bool{}
	for _, p := range currentPages(t) {
		for _, found := range name.FindAllString(string(p.source), -1) {
			shown[found] = true
		}
	}
	if diff := cmp.Diff(promised, shown); diff != "" {
		t.Errorf("-promised +shown:\n%s", diff)
	}
}

// The reference pages are generated from the commands, so this holds the other pages against the programs.
func TestEachFlagOfTheManualExists(t *testing.T) {
	var reference strings.Builder
	for _, program := range []string{"vpagen", "vpactl"} {
		reference.WriteString(testtools.ReadFile(t,
			filepath.Join(testtools.Root(), "docs", "reference", program+".md")))
	}
	flag := regexp.MustCompile(`--[a-z][a-z-]+`)
	known := flag.FindAllString(reference.String()+" --help --version", -1)
	// A flag counts as ours in a command of ours, or by itself.
	ours := regexp.MustCompile("\\bvpa(gen|ctl) [^|&;`\\n]*|`--[^`]*`")
	// These are of kustomize, kpt, Helm, kubectl, Node.js and the operators that users come from.
	others := strings.Fields(`--enable-alpha-plugins --enable-exec --fn-config --results-dir --match- --take-ownership
		--overwrite --max-old-space-size --vpa-name-template --profile-annotation --managed-label --on-by-default
		--include-namespaces --exclude-namespaces`)
	for _, p := range currentPages(t) {
		for _, found := range flag.FindAllString(strings.Join(ours.FindAllString(string(p.source), -1), " "), -1) {
			if !slices.Contains(known, found) && !slices.Contains(others, found) {
				t.Errorf("%s shows %s, which neither program has", p.path, found)
			}
		}
	}
}
