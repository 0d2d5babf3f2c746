package main

import (
	"slices"
	"testing"

	"github.com/vpagen/vpagen/internal/cli/sarif"
	"github.com/vpagen/vpagen/internal/testing/released"
)

func TestReleasedFlagsStay(t *testing.T) {
	released.Keeps(t, "vpagen-flags.txt", released.Flags(rootCommand()))
}

func TestReleasedJSONKeysStay(t *testing.T) {
	released.Keeps(t, "vpagen-json.txt", slices.Concat(
		released.JSONKeys[checkReport]("check"),
		released.JSONKeys[sarif.Log]("sarif"),
		released.JSONKeys[explanation]("explain"),
	))
}
