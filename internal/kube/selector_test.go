package kube

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/vpagen/vpagen/internal/testing/seeded"
)

func withPodLabels(podLabels map[string]string) *Object {
	return &Object{Pods: &Pods{templates: []Template{{Path: DefaultPodTemplate, Labels: podLabels}}}}
}

func TestSelectedMissesNoWorkload(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "b", "c"})
	seeded.Check(t, func(t *rapid.T) {
		var objects []*Object
		for _, podLabels := range rapid.SliceOf(rapid.MapOf(word, word)).Draw(t, "pods") {
			objects = append(objects, withPodLabels(podLabels))
		}
		written := &metav1.LabelSelector{MatchLabels: rapid.MapOfN(word, word, 0, 1).Draw(t, "labels")}
		for range seeded.OneOf(t, 0, 1, 2) {
			requirement := metav1.LabelSelectorRequirement{Key: word.Draw(t, "key")}
			requirement.Operator = seeded.OneOf[metav1.LabelSelectorOperator](t,
				"In", "NotIn", "Exists", "DoesNotExist")
			if strings.HasSuffix(string(requirement.Operator), "In") {
				requirement.Values = rapid.SliceOfN(word, 1, 3).Draw(t, "values")
			}
			written.MatchExpressions = append(written.MatchExpressions, requirement)
		}
		selector, err := metav1.LabelSelectorAsSelector(written)
		g := NewGraph(objects, nil, "")
		want := slices.DeleteFunc(slices.Clone(g.Workloads), func(w *Workload) bool {
			return !selector.Matches(labels.Set(w.Template.Labels))
		})
		got := slices.SortedFunc(g.Selected("", written), func(a, b *Workload) int { return a.Index - b.Index })
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%d selected, want %d: %v", len(got), len(want), err)
		}
	})
}

func TestASelectorOfOneWorkloadLooksAtNoOther(t *testing.T) {
	var objects []*Object
	for i := range 100 {
		name := fmt.Sprint("w", i)
		objects = append(objects, withPodLabels(map[string]string{"common": "b", "tier": "web", "app": name, name: ""}))
	}
	delete(objects[7].Pods.templates[0].Labels, "common")
	for _, text := range []string{
		"!common", "common notin (a,b)", "tier=web,app=w7", "tier in (web),app in (w7,gone)", "tier,w7,app notin (w8)",
	} {
		selector, err := labels.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if n := len(slices.Concat(NewGraph(objects, nil, "").podIndex().fewestCandidates("", selector)...)); n != 1 {
			t.Errorf("%s has %d candidates", text, n)
		}
	}
}

func TestSelectsByUniqueLabel(t *testing.T) {
	web := withPodLabels(map[string]string{"app": "web", "tier": "front"})
	api := withPodLabels(map[string]string{"app": "api", "tier": "front"})
	g := NewGraph([]*Object{web, api}, nil, "")
	for _, c := range []struct {
		matchLabels map[string]string
		want        bool
	}{
		{map[string]string{"app": "web", "tier": "front"}, true},
		{map[string]string{"tier": "front"}, false},
		{map[string]string{"app": "api"}, false},
	} {
		web.Pods.selector = &metav1.LabelSelector{MatchLabels: c.matchLabels}
		if got := g.SelectsByUniqueLabel(g.Workloads[0]); got != c.want {
			t.Errorf("%v: got %t, want %t", c.matchLabels, got, c.want)
		}
	}
}
