package main

import (
	"testing"

	"github.com/vpagen/vpagen/internal/testing/reference"
)

func TestReferencePage(t *testing.T) {
	reference.Check(t, "vpagen.md", reference.Commands(rootCommand()))
}
