package mirror

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/object"
)

func TestOverlongOptInIsAnErrorAndNoOptOut(t *testing.T) {
	text := fmt.Appendf(nil, `{"metadata":{"name":"web","annotations":{%q:%q}}}`, keys.AutovpaProfile, strings.Repeat("x", 5000))
	digest, err := Digests(kube.DeploymentKind.WithVersion("v1"))(text)
	if err != nil {
		t.Fatal(err)
	}
	if kept := len(digest.Annotations[keys.AutovpaProfile]); kept > 100 {
		t.Errorf("%d bytes were kept", kept)
	}
	if decision := fn.Render(object.Seal([]*kube.Object{digest.Facts}), nil, fn.Options{}).Decisions[0]; !decision.Failed {
		t.Errorf("the decision is %+v", decision)
	}
}
