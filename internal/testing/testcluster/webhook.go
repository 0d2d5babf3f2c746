package testcluster

import (
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource/pod"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource/vpa"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func webhookOptions() envtest.WebhookInstallOptions {
	return envtest.WebhookInstallOptions{
		LocalServingHost: "127.0.0.1",
		MutatingWebhooks: []*admissionv1.MutatingWebhookConfiguration{{
			ObjectMeta: metav1.ObjectMeta{Name: "vpa-webhook-config"},
			Webhooks: []admissionv1.MutatingWebhook{{
				Name:                    "vpa.k8s.io",
				AdmissionReviewVersions: []string{"v1"},
				SideEffects:             new(admissionv1.SideEffectClassNone),
				TimeoutSeconds:          new(int32(30)),
				ClientConfig:            admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Path: new("/")}},
				Rules: []admissionv1.RuleWithOperations{{
					Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
					Rule:       admissionv1.Rule{APIGroups: []string{"autoscaling.k8s.io"}, APIVersions: []string{"*"}, Resources: []string{"verticalpodautoscalers"}},
				}},
			}},
		}},
	}
}

// serveWebhook serves VPA's handler from this process, since VPA's own program listens on every interface.
func (c *Cluster) serveWebhook() error {
	options := c.environment.WebhookInstallOptions
	listener, err := net.Listen("tcp", net.JoinHostPort(options.LocalServingHost, strconv.Itoa(options.LocalServingPort)))
	if err != nil {
		return err
	}
	admission := logic.NewAdmissionServer(pod.NewDefaultPreProcessor(), vpa.NewDefaultPreProcessor(), nil, nil, nil)
	server := &http.Server{Handler: http.HandlerFunc(admission.Serve), ReadHeaderTimeout: time.Minute}
	c.stopWebhook = server.Close
	go func() {
		// A server that fails here fails every write of a VPA, which the tests see.
		_ = server.ServeTLS(listener, filepath.Join(options.LocalServingCertDir, "tls.crt"), filepath.Join(options.LocalServingCertDir, "tls.key"))
	}()
	return nil
}
