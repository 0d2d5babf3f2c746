package manual

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

// A step is a command on a page, with what the page shows as its output.
type step struct {
	command string
	output  string
	// compared is false for an sh block, which shows no output.
	compared bool
	// start and end are where the output is in the page's source.
	start, end int
}

// runsEveryBlock has the pages whose sh blocks are run too. Elsewhere, those have placeholders.
var runsEveryBlock = map[string]bool{"README.md": true, "docs/tutorial.md": true}

// steps returns the commands of a page. In a console block, each follows "$ ", and a final backslash continues it.
func (p page) steps() (steps []step) {
	for _, block := range nodes[*ast.FencedCodeBlock](p.root) {
		language, lines := string(block.Language(p.source)), block.Lines()
		if language == "sh" && runsEveryBlock[p.path] {
			steps = append(steps, step{command: string(lines.Value(p.source))})
		}
		if language != "console" {
			continue
		}
		for _, segment := range lines.Sliced(0, lines.Len()) {
			line := string(segment.Value(p.source))
			if command, starts := strings.CutPrefix(line, "$ "); starts {
				steps = append(steps, step{command: command, compared: true, start: segment.Stop, end: segment.Stop})
				continue
			}
			last := &steps[len(steps)-1]
			last.end = segment.Stop
			if strings.HasSuffix(last.command, "\\\n") {
				last.command += line
				last.start = segment.Stop
			} else {
				last.output += line
			}
		}
	}
	return steps
}

var statusComment = regexp.MustCompile(`# exits (\d)\n$`)

// status is 0, unless the command ends in a comment such as "# exits 1".
func (s step) status() (status int) {
	if match := statusComment.FindStringSubmatch(s.command); match != nil {
		status, _ = strconv.Atoi(match[1]) // it is a digit
	}
	return status
}

var duration = regexp.MustCompile(`(?m) in [\d.]+s$`)

// shows reports whether the page shows this output. A line "..." stands for any lines, and a run's time may differ.
func (s step) shows(output string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(duration.ReplaceAllString(s.output, "")) {
		if line == "...\n" {
			pattern.WriteString(`(.*\n)+`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(duration.ReplaceAllString(output, ""))
}

func TestOutputIsCompared(t *testing.T) {
	shown := parsePage("page.md", "```console\n$ one \\\n  two\nfirst\n...\ndone in 0.3s\n```\n").steps()[0]
	for output, want := range map[string]bool{
		"first\na\nb\ndone in 12.0s\n":   true,
		"first\ndone in 0.3s\n":          false,
		"other\na\ndone in 0.3s\n":       false,
		"first\na\ndone in 0.3s\nmore\n": false,
	} {
		if got := shown.shows(output); got != want {
			t.Errorf("%q: got %v, want %v", output, got, want)
		}
	}
}
