package main

import (
	"reflect"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/reference"
)

func TestReferencePage(t *testing.T) {
	reference.Check(t, "vpagen.md", reference.Commands(rootCommand()))
}

func TestTheManualsJSONKeysArePrinted(t *testing.T) {
	reference.JSONKeys(t, "vpagen check", "note error warning explain", reflect.TypeFor[checkReport]())
	reference.JSONKeys(t, "vpagen explain", "true", reflect.TypeFor[explanation]())
}
