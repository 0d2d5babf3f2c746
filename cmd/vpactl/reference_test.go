package main

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/reference"
)

func TestReferencePage(t *testing.T) {
	reference.Check(t, "vpactl.md", reference.Commands(rootCommand()))
}

func TestTheManualsJSONKeysArePrinted(t *testing.T) {
	values := "apply diff delete pause resume " + strings.Trim(fmt.Sprint(actionOrder), "[]")
	reference.JSONKeys(t, "vpactl apply", values, reflect.TypeFor[jsonResult]())
	reference.JSONKeys(t, "vpactl list", "", reflect.TypeFor[inventoryList](), reflect.TypeFor[memberList]())
}
