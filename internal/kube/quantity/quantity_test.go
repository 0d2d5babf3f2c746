package quantity

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestParseBound(t *testing.T) {
	for _, c := range []struct {
		name       corev1.ResourceName
		text, want string
	}{
		{"cpu", "0.5", "500m"},
		{"cpu", " 1000m ", "1"},
		{"cpu", "+2", "2"},
		{"memory", "1.5Gi", "1536Mi"},
		{"memory", "0Mi", "0"},
		{"memory", "1073741824000m", "1073741824"},
		{"cpu", "12.5 %", "12.5%"},
		{"memory", "128m", `did you mean "128Mi"?`},
		{"memory", "2000m", `did you mean "2000Mi"?`},
		{"memory", "1.5m", `did you mean "1.5Mi"?`},
		{"memory", "1GB", `did you mean "1Gi"?`},
		{"memory", "512 mi", `did you mean "512Mi"?`},
		{"memory", "1.1Gi", `did you mean "1127Mi"?`},
		{"cpu", "100 m", `did you mean "100m"?`},
		{"cpu", "0.0005", "a multiple of 1m"},
		{"cpu", "0,5", "write it like 250m, 2 or 512Mi"},
		{"cpu", "-1", "use zero or more"},
		{"memory", "8Ei", "use at most 4Pi"},
		{"cpu", "1e-999999999", "write it like 250m, 2 or 512Mi"},
		{"cpu", "500M", `did you mean "500m" or "500"?`},
		{"cpu", "2Gi", `did you mean "2m" or "2"?`},
		{"memory", "512", `did you mean "512Mi"?`},
		{"memory", "0", "0"},
		{"cpu", "0%", "leave the bound out to have none"},
		{"cpu", "-5%", "write it like 50% or 12.5%"},
	} {
		bound, err := ParseBound(c.name, c.text)
		got := bound.Amount.String()
		if bound.Percent != 0 {
			got = fmt.Sprint(bound.Percent, "%")
		}
		if err != nil {
			_, got, _ = strings.Cut(err.Error(), "; ")
			got = strings.TrimPrefix(got, "round it to ")
		}
		if got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.name, c.text, got, c.want)
		}
	}
}

func TestShareRoundsUp(t *testing.T) {
	for _, c := range []struct {
		name          corev1.ResourceName
		request, want string
		percent       float64
	}{
		{"cpu", "25m", "13m", 50}, {"cpu", "1m", "1m", 0.01}, {"cpu", "100m", "29m", 29},
		{"memory", "1Gi", "512Mi", 50}, {"memory", "1G", "4G", 400}, {"memory", "4Pi", "9223372036854775807", 999999},
	} {
		if got := Share(c.name, resource.MustParse(c.request), c.percent); got.String() != c.want {
			t.Errorf("%v%% of %s: got %s, want %s", c.percent, c.request, &got, c.want)
		}
	}
}
