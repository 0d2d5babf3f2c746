package report

import (
	"testing"

	"github.com/vpagen/vpagen/internal/testing/released"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

func TestReleasedJSONKeysStay(t *testing.T) {
	released.Keeps(t, "report-json.txt", released.JSONKeys[sizing.Report]("report"))
}
