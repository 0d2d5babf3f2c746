package mirror

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

func TestOverlongOptInIsAnErrorAndNoOptOut(t *testing.T) {
	overlong := strings.Repeat("x", 5000)
	text := fmt.Appendf(nil, `{"metadata":{"name":"web","annotations":{%q:%q}}}`, keys.AutovpaProfile, overlong)
	digest, err := Digests(kube.DeploymentKind.WithVersion("v1"))(text)
	if err != nil {
		t.Fatal(err)
	}
	if kept := len(digest.Annotations[keys.AutovpaProfile]); kept > 100 {
		t.Errorf("%d bytes were kept", kept)
	}
	result := fn.Render([]*kube.Object{digest.Facts}, nil, fn.Options{})
	if decision := result.Decisions[0]; !decision.Failed {
		t.Errorf("the decision is %+v", decision)
	}
}
