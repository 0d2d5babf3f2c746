package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/vpagen/vpagen/internal/cache"
)

// DownloadTimeout bounds one download. It is under Helm's own limit, so that a silent server is ours to notice.
const DownloadTimeout = 90 * time.Second

// slowFailure is how long a server may take to fail before it counts as hanging. Programs give up on a connection
// after about 30 seconds, in words of their own.
const slowFailure = 25 * time.Second

// ErrHangs is the error of each download from a server that let one wait in vain.
var ErrHangs = errors.New("the server does not answer")

// ErrOffline refuses a download.
var ErrOffline = errors.New("--offline allows no download")

// Download is the way to every server. Once one has hung, all that waits for it fails, so it costs one time-out.
func (r *Run) Download(url string, limit time.Duration, download func(context.Context) error) error {
	if r.Offline {
		return ErrOffline
	}
	type server struct {
		ctx    context.Context
		giveUp context.CancelCauseFunc
	}
	address := parseAddress(url)
	s, _ := Once(r, "server "+address.host+":"+address.port, func() (s server, _ error) {
		s.ctx, s.giveUp = context.WithCancelCause(r.ctx)
		return s, nil
	})
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	ctx, cancel := context.WithTimeoutCause(s.ctx, limit, fmt.Errorf("it took longer than the limit of %v", limit))
	defer cancel()
	began := time.Now()
	err := download(ctx)
	if err != nil && time.Since(began) >= min(slowFailure, limit) {
		s.giveUp(fmt.Errorf("%w: %w", ErrHangs, cmp.Or(context.Cause(ctx), err)))
	}
	if err != nil && s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	return err
}

// httpClient has its own transport, since the default one carries the limits for kustomize.
var httpClient = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}}

// Get returns what a URL holds, if that is at most so many bytes.
func (r *Run) Get(url string, most int, limit time.Duration) (data []byte, _ error) {
	err := r.Download(url, limit, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := httpClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("the server answers %s", response.Status)
		}
		data, err = ReadAtMost(response.Body, most)
		return err
	})
	return data, err
}

// ReadAtMost reads a download.
func ReadAtMost(body io.Reader, most int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, int64(most)+1))
	if err == nil && len(data) > most {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", most>>20)
	}
	return data, err
}

// Store puts an entry into the cache. A run's first render also drops those that are long unused. Downloads stay,
// since an offline run cannot get them again.
func (r *Run) Store(shelf cache.Shelf, key string, data []byte) {
	_ = r.Do(func() error { // an interrupted run stores nothing
		if shelf == cache.Renders {
			_, _ = Once(r, "swept", func() (bool, error) { shelf.Sweep(); return true, nil })
		}
		shelf.Put(key, data)
		return nil
	})
}
