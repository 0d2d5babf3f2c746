package released

import (
	"encoding/json"
	"testing"

	"github.com/vpagen/vpagen/profiles"
)

type schema struct {
	Enum              []string
	AnyOf             []*schema
	Items             *schema
	Properties        map[string]*schema
	PatternProperties map[string]*schema
}

// keys lists each key below path, and each word that it takes.
func (s *schema) keys(path string) []string {
	if s == nil {
		return nil
	}
	lines := append([]string{path}, s.Items.keys(path+"[]")...)
	for _, word := range s.Enum {
		lines = append(lines, path+" takes "+word)
	}
	for _, choice := range s.AnyOf {
		lines = append(lines, choice.keys(path)...)
	}
	for key, value := range s.Properties {
		lines = append(lines, value.keys(path+"."+key)...)
	}
	for _, value := range s.PatternProperties {
		lines = append(lines, value.keys(path+".*")...)
	}
	return lines
}

func TestConfigKeysStay(t *testing.T) {
	var root schema
	text, err := profiles.Schema()
	if err == nil {
		err = json.Unmarshal(text, &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	Keeps(t, "config-keys.txt", root.keys("config"))
}
