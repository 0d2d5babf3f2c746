package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/testing/seeded"
)

// Each list ascends, so that a lower index is a valid request.
var amounts = map[corev1.ResourceName][]string{"cpu": {"50m", "0.2", "1"}, "memory": {"64Mi", "300M", "1Gi"}}

func anyResources(t *rapid.T) string {
	var requests, limits []string
	equal := seeded.OneIn(t, 3)
	for _, name := range kube.Resources {
		limit := seeded.OneOf(t, 0, 1, 2)
		request := min(limit, seeded.OneOf(t, 0, 1, 2))
		if equal {
			request = limit
		}
		if !seeded.OneIn(t, 4) {
			requests = append(requests, fmt.Sprintf("%s: %s", name, amounts[name][request]))
		}
		if equal || !seeded.OneIn(t, 3) {
			limits = append(limits, fmt.Sprintf("%s: %s", name, amounts[name][limit]))
		}
	}
	return fmt.Sprintf("{requests: {%s}, limits: {%s}}", strings.Join(requests, ", "), strings.Join(limits, ", "))
}

// A tree is a base, and two overlays that may patch it.
type tree struct {
	files  map[string]string
	policy string
}

var overlays = []string{"dev", "prod"}

func anyTree(t *rapid.T) tree {
	containers := func(names ...string) string {
		for i, name := range names {
			names[i] = "{name: " + name + ", resources: " + anyResources(t) + "}"
		}
		return strings.Join(names, ", ")
	}
	web := func(containers string) string {
		return strings.Replace(deployment("web", 2, containers), ", namespace: shop", "", 1)
	}
	files := map[string]string{
		"base/kustomization.yaml": "resources: [web.yaml]",
		"base/web.yaml":           web(containers(seeded.OneOf(t, []string{"app"}, []string{"app", "proxy"})...)),
	}
	for _, name := range overlays {
		files[name+"/kustomization.yaml"] = "namespace: " + name + "\nresources: [../base]\n"
		if seeded.OneIn(t, 2) {
			files[name+"/kustomization.yaml"] += "patches: [{path: size.yaml}]"
			files[name+"/size.yaml"] = web(containers("app"))
		}
	}
	policy := ""
	if seeded.OneIn(t, 2) {
		policy = fmt.Sprintf("cpu: {headroom: 10%%, limit: %s}, memory: {maxCut: 100%%, limit: %[1]s}",
			seeded.OneOf(t, "keep", "raise", "follow"))
	}
	files["vpagen.yaml"] = "{apiVersion: vpagen.dev/v1, kind: VPAProfiles, rightsize: {" + policy + "}}"
	return tree{files, policy}
}

// podsIn builds each overlay. It returns the pods, and the objects as a dump.
func podsIn(t *rapid.T, folder string) (pods map[string]admission.Pod, dump string) {
	pods = map[string]admission.Pod{}
	paths := []string{filepath.Join(folder, "dev"), filepath.Join(folder, "prod")}
	input, err := builders.Options{}.Loader().Load(t.Context(), paths)
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range input.Items() {
		pods[item.Namespace] = admission.NewPod(item.Pods.Template("spec.template"), nil)
		dump += "---\n" + string(item.Text())
	}
	return pods, dump
}

func isValid(pod admission.Pod) bool {
	for _, c := range pod.Containers {
		for _, size := range []admission.Size{c.CPU, c.Memory} {
			if size.Limit > 0 && size.Request > size.Limit {
				return false
			}
		}
	}
	return true
}

func TestNoTreeAndNoFiguresDoHarm(t *testing.T) {
	top := t.TempDir()
	edits := map[corev1.PodQOSClass]int{}
	seeded.Check(t, func(t *rapid.T) {
		folder, err := os.MkdirTemp(top, "")
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		must(err)
		tree := anyTree(t)
		for _, name := range []string{".git", "base", "dev", "prod"} {
			must(os.Mkdir(filepath.Join(folder, name), 0o700))
		}
		for name, text := range tree.files {
			must(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		}
		before, dump := podsIn(t, folder)
		if !isValid(before["dev"]) || !isValid(before["prod"]) {
			t.Skip("a patch has put a request above the base's limit")
		}
		targets := map[string]admission.Container{}
		for _, namespace := range overlays[:seeded.OneOf(t, 1, 2, 2)] {
			target := admission.Container{}
			target.CPU.Request = admission.Amount(rapid.IntRange(26, 1500).Draw(t, "cpu"))
			target.Memory.Request = admission.Amount(rapid.IntRange(251, 1500).Draw(t, "memory") << 20)
			figures := fmt.Sprintf("target: {cpu: %dm, memory: '%d'}", target.CPU.Request, target.Memory.Request)
			targets[namespace] = target
			dump += strings.ReplaceAll(vpa("web", "", recommends(figures))+checkpoint(8*day, 0, 0), "shop", namespace)
		}
		paths := overlays[:seeded.OneOf(t, 1, 2)]
		options := RightsizeOptions{Threshold: seeded.OneOf(t, 0.0, 10)}
		run := func() *Plan {
			snapshot, err := FromDump("dump", strings.NewReader(dump), Scope{})
			must(err)
			var named []string
			for _, path := range paths {
				named = append(named, filepath.Join(folder, path))
			}
			sources, err := SourceOptions{}.Load(named, nil, filepath.Join(folder, "vpagen.yaml"))
			must(err)
			plan, err := snapshot.AsOf(today).Rightsize(sources, options)
			must(err)
			must(plan.Save())
			return plan
		}
		first, second := run(), run()
		after, _ := podsIn(t, folder)
		var story strings.Builder
		must(errors.Join(first.Diff(&story), first.Explain(&story), second.Explain(&story)))
		if !second.Empty() {
			t.Fatalf("a second run changes more:\n%v\n%s", tree.files, &story)
		}
		limitsMayFall := strings.Contains(tree.policy, "follow")
		for _, namespace := range overlays {
			if harm := harmOf(before[namespace], after[namespace], targets[namespace], limitsMayFall); harm != "" {
				t.Fatalf("in %s %s:\n%v\n%s", namespace, harm, tree.files, &story)
			}
		}
		if !first.Empty() {
			edits[before["dev"].QoS()]++
		}
	})
	if edits[corev1.PodQOSGuaranteed] < 3 || edits[corev1.PodQOSBurstable] < 3 {
		t.Errorf("too few edits to mean anything: %v", edits)
	}
}

// harmOf says what is wrong with a pod's change. target is that of the container app, and is zero with no evidence.
func harmOf(before, after admission.Pod, target admission.Container, limitsMayFall bool) string {
	getsFirstRequest := before.QoS() == corev1.PodQOSBestEffort && after.QoS() == corev1.PodQOSBurstable
	if before.QoS() != after.QoS() && !getsFirstRequest {
		return "the QoS class changes"
	}
	for i, c := range after.Containers {
		for _, name := range kube.Resources {
			was := before.Containers[i].Size(name)
			is := c.Size(name)
			needed := target.Size(name).Request
			switch {
			case is.Limit < was.Limit && !limitsMayFall:
				return "a limit falls"
			case *is != *was && (c.Name != "app" || needed == 0):
				return "a size changes without evidence"
			case is.Request < min(was.Request, needed):
				return "a request falls under its need"
			}
		}
	}
	if !isValid(after) {
		return "a request passes its limit"
	}
	return ""
}
