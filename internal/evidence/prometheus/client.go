package prometheus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"golang.org/x/oauth2"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/version"
	"github.com/vpagen/vpagen/internal/yaml"
)

// largestAnswer bounds the memory that a request takes.
const largestAnswer = 32 << 20

var (
	// ErrPartial is the error for an answer that some of the servers behind an address had no part in.
	ErrPartial = errors.New("its answer is partial")
	// ErrRedirect is the error for a redirect to another host.
	ErrRedirect = errors.New("it redirects to another host")
	errTooLarge = errors.New("it cannot answer so large a request")
)

func newAPI(address, configFile string) (v1.API, error) {
	settings, err := readHTTPConfig(configFile)
	var httpClient *http.Client
	if err == nil {
		httpClient, err = config.NewClientFromConfig(*settings, "vpactl",
			config.WithUserAgent("vpactl/"+version.String()))
	}
	if err != nil {
		return nil, configError(configFile, err)
	}
	// The library would pass a header of the config on to any host, and its credentials to another port.
	if settings.FollowRedirects {
		httpClient.CheckRedirect = stayOnHost
	}
	httpClient.Transport = bounded{gzhttp.Transport(httpClient.Transport, gzhttp.TransportEnableZstd(false))}
	client, err := api.NewClient(api.Config{Address: address, Client: httpClient})
	return v1.NewAPI(strict{client}), err
}

var (
	// mayQuote matches the errors of the parsers of YAML and URLs, which repeat what may be a credential.
	mayQuote  = regexp.MustCompile("yaml:|[\"'`]")
	errorLine = regexp.MustCompile(`line (\d+):|\z`)
)

func configError(file string, err error) error {
	at, cause := finding.Position{File: file}, err.Error()
	if mayQuote.MatchString(cause) {
		at.Line, _ = strconv.Atoi(errorLine.FindStringSubmatch(cause)[1])
		cause = "a key, a value or a URL here is unknown or malformed"
	}
	return finding.Errorf(at, "%s",
		cause).WithFix("write --prometheus-http-config as promtool takes it, and quote its secrets")
}

func readHTTPConfig(file string) (*config.HTTPClientConfig, error) {
	settings := new(config.DefaultHTTPClientConfig)
	settings.ProxyFromEnvironment = true
	if file == "" {
		return settings, nil
	}
	data, err := os.ReadFile(file)
	if err == nil {
		data, err = yaml.ToUTF8(file, data)
	}
	if err == nil {
		settings, err = config.LoadHTTPConfig(string(data))
	}
	if err != nil {
		return nil, err
	}
	settings.ProxyFromEnvironment = settings.ProxyURL.URL == nil
	settings.SetDirectory(filepath.Dir(file))
	return settings, nil
}

func stayOnHost(next *http.Request, earlier []*http.Request) error {
	const mostRedirects = 5
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return fmt.Errorf("%w, %s://%s; if that is your Prometheus, give its URL", ErrRedirect, next.URL.Scheme,
			next.URL.Host)
	}
	if len(earlier) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, largestAnswer)
	}
	return response, err
}

// strict asks for whole answers, and sorts out the failures that the library does not tell apart.
type strict struct{ api.Client }

var (
	isPartial = regexp.MustCompile(`"isPartial":\s*true`)
	// overLimit matches how Prometheus, Thanos, Mimir and VictoriaMetrics refuse a request for its size.
	overLimit = regexp.MustCompile(`(?i)too many|too large|exceed|limit|timed out|timeout|deadline`)
)

func (s strict) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	// Thanos and VictoriaMetrics answer in part by default, and the second would move the steps to suit its cache.
	query := request.URL.Query()
	query.Set("partial_response", "false")
	query.Set("deny_partial_response", "1")
	query.Set("nocache", "1")
	request.URL.RawQuery = query.Encode()
	response, body, err := s.Client.Do(ctx, request)
	if _, isCut := errors.AsType[*http.MaxBytesError](err); isCut {
		return nil, nil, errTooLarge
	}
	if err != nil {
		return nil, nil, withoutAddress(err)
	}
	mayBeLimit := []int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusServiceUnavailable}
	switch status := response.StatusCode; {
	case status == http.StatusOK && isPartial.Match(body):
		return nil, nil, fmt.Errorf("%w; try again when all of its storage is up", ErrPartial)
	case status == http.StatusOK && bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")):
		return response, body, nil
	case status == http.StatusRequestEntityTooLarge, status == http.StatusGatewayTimeout,
		slices.Contains(mayBeLimit, status) && overLimit.Match(body):
		return nil, nil, fmt.Errorf("%w (status %d)", errTooLarge, status)
	}
	// The body is not shown, as a proxy's may repeat the request's headers. With the response, the library tries GET.
	return response, nil, fmt.Errorf("it answers with status %d, and no result; %s", response.StatusCode,
		fixFor(response.StatusCode))
}

func fixFor(status int) string {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "check the credentials and the tenant in --prometheus-http-config"
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return "try again, or see its log"
	}
	return "check that the URL is the one before /api/v1/query"
}

// withoutAddress drops the URL of a failed request, and the answer of a token's server: either may hold a credential.
func withoutAddress(err error) error {
	if refusal, found := errors.AsType[*oauth2.RetrieveError](err); found {
		return fmt.Errorf("the server of its token answers with status %d; check oauth2 in --prometheus-http-config",
			refusal.Response.StatusCode)
	}
	for failure := (&url.Error{}); errors.As(err, &failure); err = failure.Err {
		if failure.Op == "parse" {
			return errors.New("a URL in --prometheus-http-config, or of a redirect, is malformed; escape its password")
		}
	}
	if errors.Is(err, ErrRedirect) {
		return err
	}
	return fmt.Errorf("%w; check its URL, and --prometheus-http-config", err)
}
