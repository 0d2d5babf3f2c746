// Package reference keeps the manual's generated pages current.
package reference

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const regenerate = "make docs"

// Check fails unless a page under docs/reference has this text. With UPDATE_GOLDEN set, it writes the page.
func Check(t *testing.T, page, text string) {
	t.Helper()
	path := filepath.Join(testtools.Root(), "docs", "reference", page)
	want := "<!-- Generated from the source by: " + regenerate + " -->\n" + text
	if os.Getenv("UPDATE_GOLDEN") != "" {
		testtools.WriteFile(t, path, want)
	}
	if diff := cmp.Diff(want, testtools.ReadFile(t, path)); diff != "" {
		t.Errorf("%s is stale; run %s\n%s", page, regenerate, diff)
	}
}

// Commands returns the page of a program: its help, and that of each command.
func Commands(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n", root.Name())
	first := map[string]*cobra.Command{}
	writeHelp(&page, root, first)
	fmt.Fprintf(&page, "\n`--help` has examples for each command. `%s version` prints the version, "+
		"and `%[1]s completion SHELL` a completion script.\n", root.Name())
	for _, cmd := range root.Commands() {
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n", cmd.CommandPath(), strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		writeHelp(&page, cmd, first)
	}
	return page.String()
}

// writeHelp only names a flag that an earlier command has alike. first has that command, by the flag's row.
func writeHelp(page *strings.Builder, cmd *cobra.Command, first map[string]*cobra.Command) {
	description := cmd.Long
	if description == "" {
		description = cmd.Short + "."
	}
	fmt.Fprintf(page, "\n%s\n", escape(description))
	var rows string
	var earlier []*cobra.Command
	shared := map[*cobra.Command][]string{}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		switch row := flagRow(flag); {
		case flag.Hidden:
		case first[row] == nil:
			first[row], rows = cmd, rows+row
		default:
			if shared[first[row]] == nil {
				earlier = append(earlier, first[row])
			}
			shared[first[row]] = append(shared[first[row]], "`--"+flag.Name+"`")
		}
	})
	if rows != "" {
		page.WriteString("\n| flag | meaning |\n|---|---|\n" + rows)
	}
	for _, other := range earlier {
		fmt.Fprintf(page, "\nAs for [`%s`](#%s): %s.\n", other.Name(),
			strings.ReplaceAll(other.CommandPath(), " ", "-"),
			strings.Join(shared[other], ", "))
	}
}

func flagRow(flag *pflag.Flag) string {
	argument, usage := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + strings.ReplaceAll(argument, "|", `\|`))
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	usage = escape(usage)
	if !slices.Contains([]string{"", "false", "[]", "0"}, flag.DefValue) {
		usage += " (default: `" + flag.DefValue + "`)"
	}
	return fmt.Sprintf("| `%s` | %s |\n", name, usage)
}

// escape keeps help text from being read as Markdown.
var escape = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "<", `\<`, "[", `\[`).Replace
