package kustomize

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// atOrigin puts the problems of a built object at its source, since the built text is in no file.
func atOrigin(origin *kube.Origin, err error) error {
	problems := finding.From(err)
	for i := range problems {
		problems[i].Position = origin.Position()
	}
	return problems
}

// explain turns kustomize's error into findings. That error may lack a line, so our own parser's findings for the
// files that it names come first. kustomize flattens its errors, so the files can only be found in the text.
func (d *disk) explain(err error) error {
	isUnrelated := func(f finding.Finding) bool { return !strings.Contains(err.Error(), filepath.Base(f.File)) }
	named := slices.DeleteFunc(slices.Clone(d.parseErrors), isUnrelated)
	var at finding.Position
	if file := FileIn(&d.run.Disk, d.folder); file != "" {
		at.File = d.run.DisplayPath(file)
	}
	if tooMuch := copiesTooMuch(at, err); tooMuch != nil {
		return tooMuch
	}
	fix := "mend that; its controller would fail too"
	if d.Parent == nil {
		fix = "mend that; if the build needs plugins, pipe kustomize build into vpagen"
	}
	return append(named, finding.Errorf(at, "kustomize: %s", summarize(err)).WithFix(fix))
}

// quotedObject finds where kustomize goes on to print a whole object, which may be a Secret.
var quotedObject = regexp.MustCompile(` in object .*|( SecretGenerator) with config: .*`)

// summarize shortens in the middle, since kustomize gives the cause last.
func summarize(err error) string {
	const kept = 1000
	text := []rune(quotedObject.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "$1"))
	if len(text) > 2*kept {
		return string(text[:kept]) + " ... " + string(text[len(text)-kept:])
	}
	return string(text)
}
