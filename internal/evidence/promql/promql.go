// Package promql checks what users say of their Prometheus, and keeps their text from becoming a query.
// It has no client, so that vpagen can check a config.
package promql

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// CheckURL never repeats the text, which may hold a credential.
func CheckURL(text string) error {
	switch u, err := url.Parse(text); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return errors.New("this is no URL of a server; write it like https://metrics.example/prometheus")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return errors.New("this URL has a user, a query or a fragment; put credentials into --prometheus-http-config")
	}
	return nil
}

// Matcher selects series by one label.
type Matcher struct{ Label, Operator, Value string }

// Selector has matchers that must all hold.
type Selector []Matcher

var matcher = regexp.MustCompile(`^([A-Za-z_]\w*)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'[^'"\\]*')\s*(?:,\s*|$)`)

// Parse reads matchers, with or without their braces.
func Parse(text string) (s Selector, _ error) {
	rest := strings.TrimSpace(text)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = strings.TrimSpace(rest[1 : len(rest)-1])
	}
	for rest != "" {
		match := matcher.FindStringSubmatch(rest)
		if match == nil || match[1] == "__name__" {
			return nil, fmt.Errorf(`%.100q is no matcher of a label; write it like cluster="prod-eu"`, rest)
		}
		value, err := strconv.Unquote(`"` + match[3][1:len(match[3])-1] + `"`)
		if err == nil && strings.HasSuffix(match[2], "~") {
			_, err = regexp.Compile(value)
		}
		if err != nil {
			return nil, fmt.Errorf("the value of %s is malformed: %w", match[1], err)
		}
		s, rest = append(s, Matcher{match[1], match[2], value}), rest[len(match[0]):]
	}
	return s, nil
}

// OneOf matches a label that has one of some values.
func OneOf(label string, values []string) Matcher {
	patterns := make([]string, len(values))
	for i, value := range values {
		patterns[i] = regexp.QuoteMeta(value)
	}
	return Matcher{label, "=~", strings.Join(patterns, "|")}
}

// With returns a selector with more matchers.
func (s Selector) With(more ...Matcher) Selector { return slices.Concat(s, more) }

// Names reports whether it has a matcher on a label.
func (s Selector) Names(label string) bool {
	return slices.ContainsFunc(s, func(m Matcher) bool { return m.Label == label })
}

func (s Selector) String() string {
	texts := make([]string, len(s))
	for i, m := range s {
		texts[i] = m.Label + m.Operator + strconv.Quote(m.Value)
	}
	return "{" + strings.Join(texts, ",") + "}"
}
