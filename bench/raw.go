package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/parallel"
)

// rawApply is the least that can create the VPAs: one server-side apply for each, as many at a time as vpactl sends.
// The requests are made ready before the clock starts, and no answer is parsed.
func (t tenant) rawApply() sample {
	var requests []*http.Request
	for document := range bytes.SplitSeq(must(os.ReadFile(t.vpas)), []byte("\n---\n")) {
		requests = append(requests, t.applyRequest(document))
	}
	if len(requests) != t.size {
		check(fmt.Errorf("%s has %d VPAs, and not %d", t.vpas, len(requests), t.size))
	}
	client := must(rest.HTTPClientFor(t.Config))
	began := time.Now()
	parallel.Each(len(requests), cluster.Workers, func(i int) {
		response, err := client.Do(requests[i])
		check(err)
		_, err = io.Copy(io.Discard, response.Body)
		check(errors.Join(err, response.Body.Close()))
		if response.StatusCode != http.StatusCreated {
			check(fmt.Errorf("%s: %s", requests[i].URL, response.Status))
		}
	})
	return sample{time: since(began)}
}

func (t tenant) applyRequest(document []byte) *http.Request {
	var vpa metav1.PartialObjectMetadata
	check(yaml.Unmarshal(document, &vpa))
	url := fmt.Sprintf("%s/apis/%s/namespaces/%s/verticalpodautoscalers/%s?fieldManager=raw&force=true",
		t.Config.Host, vpa.APIVersion, vpa.Namespace, vpa.Name)
	body := bytes.NewReader(must(yaml.YAMLToJSON(document)))
	request := must(http.NewRequestWithContext(t.ctx, http.MethodPatch, url, body))
	request.Header.Set("Content-Type", string(types.ApplyYAMLPatchType))
	return request
}
