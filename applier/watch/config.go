package watch

import (
	"fmt"
	"os"
	"sync/atomic"

	"github.com/vpagen/vpagen/internal/profiles"
)

// A configFile holds the last good config in a file. It is polled, which
// also sees the swap of links by which the kubelet updates a mounted ConfigMap.
type configFile struct {
	path    string
	current atomic.Pointer[profiles.Config]
	// seen is the text that the last poll read, and tried the one that was last loaded or refused.
	seen, tried string
}

func openConfig(path string) (*configFile, error) {
	f := &configFile{path: path}
	configValid.Set(1)
	f.current.Store(profiles.Builtin())
	if path == "" {
		return f, nil
	}
	return f, f.load(f.read())
}

// read returns an error's message as the text too, so that reload reports a lasting error only once.
func (f *configFile) read() (text string, err error) {
	data, err := os.ReadFile(f.path)
	if err != nil {
		return err.Error(), fmt.Errorf("%w; check --config", err)
	}
	return string(data), nil
}

// load makes the result of a read the current config, if it is valid.
func (f *configFile) load(text string, err error) error {
	f.seen, f.tried = text, text
	if err != nil {
		return err
	}
	config, err := profiles.Parse(f.path, []byte(text))
	if err == nil {
		f.current.Store(config)
	}
	return err
}

// reload returns each error once. It takes a text only when two polls agree on it:
// half of a file can be a valid config, and one that lacks the rules would delete their VPAs.
func (f *configFile) reload() (changed bool, err error) {
	text, err := f.read()
	settled := text == f.seen
	f.seen = text
	if !settled || text == f.tried {
		return false, nil
	}
	err = f.load(text, err)
	return err == nil, err
}
