// Package released checks that the code keeps what the last release promised. The promises
// are files under testdata, so no Git history is needed. At a release, run the
// tests with PIN_RELEASE=1 to write them again.
package released

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// Pinning reports whether this run records the promises instead of checking them.
func Pinning() bool { return os.Getenv("PIN_RELEASE") != "" }

func path(name string) string {
	return filepath.Join(testtools.Root(), "internal", "testing", "released", "testdata", name)
}

// Keeps fails for each line of the pinned file that is not among the lines. New lines are fine.
func Keeps(t *testing.T, name string, lines []string) {
	t.Helper()
	if Pinning() {
		unique := slices.Compact(slices.Sorted(slices.Values(lines)))
		testtools.WriteFile(t, path(name), strings.Join(unique, "\n")+"\n")
	}
	for promised := range strings.SplitSeq(strings.TrimSpace(testtools.ReadFile(t, path(name))), "\n") {
		if !slices.Contains(lines, promised) {
			t.Errorf("released, but gone or changed: %s", promised)
		}
	}
}

// Flags lists a program's commands, and each flag with its shorthand, its default and the words that it takes.
func Flags(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name := cmd.CommandPath() + " --" + flag.Name
		lines = append(lines, fmt.Sprintf("%s defaults to %q", name, flag.DefValue))
		if flag.Shorthand != "" {
			lines = append(lines, name+" is -"+flag.Shorthand)
		}
		for word := range strings.SplitSeq(flag.Value.Type(), "|") {
			lines = append(lines, name+" takes "+word)
		}
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, Flags(sub)...)
	}
	return lines
}

// JSONKeys lists the path and the type of each value in the JSON form of T.
func JSONKeys[T any](output string) []string { return jsonKeys(output+" ", reflect.TypeFor[T]()) }

func jsonKeys(path string, t reflect.Type) (lines []string) {
	switch t.Kind() {
	case reflect.Pointer:
		return jsonKeys(path, t.Elem())
	case reflect.Slice:
		return jsonKeys(path+"[]", t.Elem())
	case reflect.Map:
		return jsonKeys(path+".*", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case field.Anonymous && key == "":
				lines = append(lines, jsonKeys(path, field.Type)...)
			case field.IsExported() && key != "-":
				lines = append(lines, jsonKeys(path+"."+key, field.Type)...)
			}
		}
		return lines
	default:
		return []string{path + " " + t.Kind().String()}
	}
}
