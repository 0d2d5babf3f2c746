package rightsize

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// A sourceFile is a file as it is on disk, unbuilt.
type sourceFile struct {
	// realPath is absolute, and has no links.
	path, realPath string
	// draft is the edited text, in UTF-8.
	data, draft []byte
	editor      *yamledit.File
}

// A definition is an object as it is written in a file.
type definition struct {
	*kube.Object
	file *sourceFile
}

// origins are the definitions that a workload is made of.
type origins struct {
	// base has no Object if no file here defines the workload; baseErr then says why.
	base    definition
	baseErr error
	patches []definition
}

// sourceFiles has one entry for a file, whatever path leads to it.
type sourceFiles map[string]*sourceFile

func (files sourceFiles) open(path string) (*sourceFile, error) {
	key := source.Canonical(path)
	if files[key] != nil {
		return files[key], nil
	}
	data, err := (&source.Disk{}).ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	editor, err := yamledit.Open(path, data)
	if err != nil {
		return nil, err
	}
	files[key] = &sourceFile{path: path, realPath: key, data: data, editor: editor}
	return files[key], nil
}

var errFromChart = errors.New("a Helm chart makes it")

// originsOf opens the files that the loader says a workload is made of.
func (files sourceFiles) originsOf(w *workload) origins {
	origin := cmp.Or(w.Origin, &kube.Origin{Written: w.Object})
	switch {
	case origin.FromChart:
		return origins{baseErr: errFromChart}
	case origin.Written == nil || origin.Written.Pods == nil:
		return origins{baseErr: errors.New("no file here defines it")}
	case w.Origin == nil && w.Position.File == "stdin":
		return origins{base: definition{Object: w.Object}, baseErr: errors.New("it was read from stdin")}
	}
	file, err := files.open(origin.Written.Position.File)
	found := origins{base: definition{origin.Written, file}, baseErr: err}
	for _, patch := range origin.Patches {
		if file, err := files.open(patch.Position.File); err == nil && patch.Pods != nil {
			found.patches = append(found.patches, definition{patch, file})
		}
	}
	return found
}
