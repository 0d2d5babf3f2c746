package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/parallel"
)

// A query is the options of a raw request.
type query string

const (
	plainApply query = "fieldManager=raw&force=true"
	// tunedApply spares the server a second parse of the body, as vpactl does.
	tunedApply = plainApply + "&fieldValidation=Ignore"
)

// rawApply sends one server-side apply for each VPA, as many at a time as vpactl does.
// The requests are made ready before the clock starts, and no answer is parsed.
func (t tenant) rawApply(vpas []*unstructured.Unstructured, options query) sample {
	var requests []*http.Request
	for _, vpa := range vpas {
		requests = append(requests, t.applyRequest(vpa, options))
	}
	if len(requests) != t.size {
		check(fmt.Errorf("%s has %d VPAs, and not %d", t.vpas, len(requests), t.size))
	}
	httpClient := must(rest.HTTPClientFor(t.Config))
	began := time.Now()
	parallel.Each(len(requests), cluster.Workers, func(i int) {
		response, err := httpClient.Do(requests[i])
		check(err)
		_, err = io.Copy(io.Discard, response.Body)
		check(errors.Join(err, response.Body.Close()))
		if response.StatusCode != http.StatusCreated {
			check(fmt.Errorf("%s: %s", requests[i].URL, response.Status))
		}
	})
	return sample{time: since(began)}
}

func (t tenant) applyRequest(vpa *unstructured.Unstructured, options query) *http.Request {
	url := fmt.Sprintf("%s/apis/%s/namespaces/%s/verticalpodautoscalers/%s?%s",
		strings.TrimSuffix(t.Config.Host, "/"), vpa.GetAPIVersion(), t.namespace, vpa.GetName(), options)
	request := must(http.NewRequestWithContext(t.ctx, http.MethodPatch, url, bytes.NewReader(must(vpa.MarshalJSON()))))
	request.Header.Set("Content-Type", string(types.ApplyYAMLPatchType))
	return request
}

func (t tenant) renderedVPAs() (vpas []*unstructured.Unstructured) {
	for document := range bytes.SplitSeq(must(os.ReadFile(t.vpas)), []byte("\n---\n")) {
		vpa := &unstructured.Unstructured{}
		check(yaml.Unmarshal(document, vpa))
		vpas = append(vpas, vpa)
	}
	return vpas
}

// ownedVPAs returns the VPAs as vpactl stores them: with an owner, and an inventory's label.
func (t tenant) ownedVPAs() []*unstructured.Unstructured {
	var workloads appsv1.DeploymentList
	check(t.Client.List(t.ctx, &workloads, client.InNamespace(t.namespace)))
	owners := map[string]metav1.OwnerReference{}
	for _, w := range workloads.Items {
		owners[w.Name+"-deployment"] = metav1.OwnerReference{
			APIVersion: "apps/v1", Kind: "Deployment", Name: w.Name, UID: w.UID, Controller: new(true),
		}
	}
	const idLength = 55
	vpas := t.renderedVPAs()
	for _, vpa := range vpas {
		vpa.SetOwnerReferences([]metav1.OwnerReference{owners[vpa.GetName()]})
		vpa.SetLabels(labels.Merge(vpa.GetLabels(), labels.Set{keys.PartOf: strings.Repeat("x", idLength)}))
	}
	return vpas
}
