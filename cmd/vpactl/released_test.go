package main

import (
	"slices"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/released"
)

func TestReleasedFlagsStay(t *testing.T) {
	released.Keeps(t, "vpactl-flags.txt", released.Flags(rootCommand()))
}

func TestReleasedJSONKeysStay(t *testing.T) {
	released.Keeps(t, "vpactl-json.txt", slices.Concat(
		released.JSONKeys[jsonResult]("apply"),
		released.JSONKeys[inventoryList]("list"),
		released.JSONKeys[memberList]("list"),
	))
}
