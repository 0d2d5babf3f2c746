package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/vpagen/vpagen/internal/kube"
)

const (
	maxAttempts = 6
	minBackoff  = 200 * time.Millisecond
	maxBackoff  = time.Minute
)

// do sends a request, and retries it after errors that may be transient.
// All our requests can be repeated: each write is an apply, or carries a precondition.
func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	for _, segment := range []string{r.Namespace, r.Name} {
		if len(content.IsPathSegmentName(segment)) > 0 {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("%q cannot be a name; correct it", segment))
		}
	}
	for attempt := 1; ; attempt++ {
		got, err := c.send(ctx, r)
		switch {
		case err == nil:
			return got.body, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case attempt == maxAttempts || !c.retryable(err):
			return nil, c.explain(r, err)
		}
		pause := max(wait.Jitter(minBackoff<<(attempt-1), 0.25), min(got.retryAfter, maxBackoff))
		if err := Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

func (c *Client) retryable(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := int(status.ErrStatus.Code)
		return code == http.StatusTooManyRequests || code == http.StatusRequestTimeout ||
			code >= http.StatusInternalServerError && !kube.IsRefusal(err)
	}
	// A server that has never answered is more likely the wrong one than restarting.
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return c.answered.Load()
	}
	return utilnet.IsTimeout(err) || utilnet.IsProbableEOF(err) || utilnet.IsConnectionReset(err) ||
		utilnet.IsHTTP2ConnectionLost(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return when.Sub(now)
	}
	return 0
}
