package report

import (
	"reflect"
	"testing"

	"github.com/vpagen/vpagen/internal/rightsize"
	"github.com/vpagen/vpagen/internal/testing/reference"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

func TestTheManualsJSONKeysArePrinted(t *testing.T) {
	reference.JSONKeys(t, "vpactl report", "job resized null true minAllowed maxAllowed",
		reflect.TypeFor[sizing.Report]())
	reference.JSONKeys(t, "vpactl rightsize", "prices", reflect.TypeFor[rightsize.Plan]())
}
