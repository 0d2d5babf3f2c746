// Package secret keeps the values of Secrets out of what is printed.
package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vpagen/vpagen/internal/yaml"
)

// Set has the values that builds took from Secrets. It is safe for concurrent use, and a nil one is empty.
type Set struct {
	mutex  sync.Mutex
	values map[string]bool
}

// shortest keeps short words, such as "true", from being hidden everywhere.
const shortest = 6

// Add adds a value, in each form that a build or a message may give it.
func (s *Set) Add(value string) {
	whole := strings.TrimSpace(value)
	if len(whole) < shortest {
		return
	}
	// A substitution drops line breaks, and may change the case.
	joined := strings.ReplaceAll(whole, "\n", "")
	// A message may quote a value, or only its start.
	quoted := strings.Trim(fmt.Sprintf("%.100q", whole), `"`)
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	s.addForms(whole, joined, strings.ToUpper(joined), strings.ToLower(joined), quoted, encoded)
	for line := range strings.Lines(whole) {
		s.addForms(strings.TrimSpace(line))
	}
}

func (s *Set) addForms(forms ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, form := range forms {
		if len(form) >= shortest {
			s.values[form] = true
		}
	}
}

// AddObjects adds the values of each Secret in a tree.
func (s *Set) AddObjects(root *yaml.Node) {
	for _, value := range entries(root) {
		s.Add(value.Value)
		if decoded, err := base64.StdEncoding.DecodeString(value.Value); err == nil {
			s.Add(string(decoded))
		}
	}
}

// entries yields the keys and values of each Secret in a tree.
func entries(root *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for n := range yaml.Walk(root) {
			if yaml.Text(n, "kind") != "Secret" {
				continue
			}
			for _, field := range []string{"data", "stringData"} {
				for key, value := range yaml.Pairs(yaml.Get(n, field)) {
					if !yield(key, value) {
						return
					}
				}
			}
		}
	}
}

func (s *Set) forms() []string {
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Collect(maps.Keys(s.values))
}

// Hider returns a func that puts *** in place of each value.
func (s *Set) Hider() func(text string) string { return hider(s.forms()) }

func hider(forms []string) func(text string) string {
	// Builds add values in any order, so ties are broken too.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, "***")
	}
	return strings.NewReplacer(pairs...).Replace
}
