package profiles

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vpagen/vpagen/internal/yaml"
)

type Inlined struct {
	Note string `json:"note"`
}

// futureSpec has types that VPA's spec does not use today.
type futureSpec struct {
	*Inlined
	Ratio   float64            `json:"ratio"`
	Count   *uint32            `json:"count"`
	Window  metav1.Duration    `json:"window"`
	Surge   intstr.IntOrString `json:"surge"`
	Bundle  []byte             `json:"bundle"`
	ByPort  map[int]string     `json:"byPort"`
	Pair    [2]string          `json:"pair"`
	Unknown any                `json:"unknown"`
}

func decodeFuture(t *testing.T, text string) (futureSpec, error) {
	t.Helper()
	root, err := yaml.ParseOne("in", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var spec futureSpec
	d := newDecoder("in", false)
	d.decode(root, reflect.ValueOf(&spec).Elem(), "")
	return spec, d.problems.Err()
}

func TestAFieldOfANewTypeIsReadAsKubernetesReadsIt(t *testing.T) {
	got, err := decodeFuture(t, "{note: hi, ratio: 0.5, count: 3, window: 2h, surge: 25%, bundle: aGk=, "+
		"byPort: {80: web}, pair: [a, b], unknown: [x]}")
	if err != nil {
		t.Fatal(err)
	}
	want := futureSpec{
		Inlined: &Inlined{"hi"},
		Ratio:   0.5,
		Count:   new(uint32(3)),
		Window:  metav1.Duration{Duration: 2 * time.Hour},
		Surge:   intstr.FromString("25%"),
		Bundle:  []byte("hi"),
		ByPort:  map[int]string{80: "web"},
		Pair:    [2]string{"a", "b"},
		Unknown: []any{"x"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestABadValueOfANewTypeIsAnErrorWithItsLine(t *testing.T) {
	for key, value := range map[string]string{"ratio": "half", "count": "-1", "window": "soon", "surge": "[1]"} {
		_, err := decodeFuture(t, "note: hi\n"+key+": "+value)
		if err == nil || !strings.HasPrefix(err.Error(), "in:2: error: "+key+": ") {
			t.Errorf("%s: %s gave %v", key, value, err)
		}
	}
}

func TestTheSchemaRefusesNoValueOfANewType(t *testing.T) {
	properties := schemaOf(reflect.TypeFor[futureSpec]()).Properties
	for _, key := range []string{"ratio", "window", "surge", "bundle", "unknown"} {
		if got := properties[key].Type; got != nil {
			t.Errorf("%s must be %v", key, got)
		}
	}
}
