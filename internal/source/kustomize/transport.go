package kustomize

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// The limits on a file at a URL.
const (
	downloadTimeout = 30 * time.Second
	maxDownload     = 64 << 20
)

var errNoRemote = errors.New("remote resources are turned off")

// building has the permit of each build that is under way.
var building sync.Map

// A gate is the process's default transport. kustomize takes a URL wherever it takes a file, and fetches it through
// that transport, with no sign of the build that asks. So the strictest of the running builds decides, and a request
// that is made while none runs is not kustomize's.
type gate struct{ http.RoundTripper }

func (g gate) RoundTrip(request *http.Request) (*http.Response, error) {
	var run *source.Run
	for _, value := range building.Range {
		p := value.(permit)
		run = p.run
		switch {
		case p.remote == NoRemote:
			return nil, fmt.Errorf("%w; %s", errNoRemote, FixAllowRemote)
		case run.Offline:
			return nil, fmt.Errorf("%w; copy the file into the repository", source.ErrOffline)
		}
	}
	if run == nil {
		return g.RoundTripper.RoundTrip(request)
	}
	var whole http.Response
	err := run.Download(request.URL.String(), downloadTimeout, func(ctx context.Context) error {
		response, err := g.RoundTripper.RoundTrip(request.WithContext(ctx))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		data, err := source.ReadAtMost(response.Body, maxDownload)
		if err == nil {
			_, err = yaml.ParseWithinLimits(request.URL.Redacted(), data)
		}
		whole = *response
		whole.Body = io.NopCloser(bytes.NewReader(data))
		return err
	})
	if err != nil {
		return nil, err
	}
	return &whole, nil
}

// A permit says what one build may fetch.
type permit struct {
	run    *source.Run
	remote Remote
}

// announce tells the gate of a build, until done is called.
func announce(p permit) (done func()) {
	building.Store(&p, p)
	return func() { building.Delete(&p) }
}
