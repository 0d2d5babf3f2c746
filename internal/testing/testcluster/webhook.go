package testcluster

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource/pod"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource/pod/patch"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource/pod/recommendation"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource/vpa"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/client/clientset/versioned"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/features"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/target"
	controllerfetcher "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/target/controller_fetcher"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/limitrange"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func webhookOptions(options Options) envtest.WebhookInstallOptions {
	rules := []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule: admissionv1.Rule{
			APIGroups:   []string{"autoscaling.k8s.io"},
			APIVersions: []string{"*"},
			Resources:   []string{"verticalpodautoscalers"},
		},
	}}
	if options.Pods {
		rules = append(rules, admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule: admissionv1.Rule{
				APIGroups:   []string{""},
				APIVersions: []string{"v1"},
				Resources:   []string{"pods"},
			},
		})
	}
	service := &admissionv1.ServiceReference{Path: new("/")}
	return envtest.WebhookInstallOptions{
		LocalServingHost: "127.0.0.1",
		MutatingWebhooks: []*admissionv1.MutatingWebhookConfiguration{{
			ObjectMeta: metav1.ObjectMeta{Name: "vpa-webhook-config"},
			Webhooks: []admissionv1.MutatingWebhook{{
				Name:                    "vpa.k8s.io",
				AdmissionReviewVersions: []string{"v1"},
				SideEffects:             new(admissionv1.SideEffectClassNone),
				TimeoutSeconds:          new(int32(30)),
				ClientConfig:            admissionv1.WebhookClientConfig{Service: service},
				Rules:                   rules,
			}},
		}},
	}
}

// serveWebhook serves VPA's handler from this process, since VPA's own program listens on every interface.
func (c *Cluster) serveWebhook(options Options) (err error) {
	admission := logic.NewAdmissionServer(pod.NewDefaultPreProcessor(), vpa.NewDefaultPreProcessor(), nil, nil, nil)
	stop := make(chan struct{})
	if options.Pods {
		if admission, err = podAdmission(c.Config, stop); err != nil {
			return err
		}
	}
	serving := c.environment.WebhookInstallOptions
	address := net.JoinHostPort(serving.LocalServingHost, strconv.Itoa(serving.LocalServingPort))
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           http.HandlerFunc(admission.Serve),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	c.stopWebhook = func() error {
		close(stop)
		return server.Close()
	}
	certFile := filepath.Join(serving.LocalServingCertDir, "tls.crt")
	keyFile := filepath.Join(serving.LocalServingCertDir, "tls.key")
	go func() {
		// A server that fails here fails every write of a VPA, which the tests see.
		_ = server.ServeTLS(listener, certFile, keyFile)
	}()
	return nil
}

// featureGates are on in a cluster with Pods. The webhook runs in this process, so it turns them on for the whole
// test binary.
const featureGates = "InPlace=true,CPUStartupBoost=true"

// podAdmission wires the handler up as VPA's admission controller does.
func podAdmission(config *rest.Config, stop chan struct{}) (*logic.AdmissionServer, error) {
	clients := kubernetes.NewForConfigOrDie(config)
	factory := informers.NewSharedInformerFactory(clients, 0)
	ranges, err := limitrange.NewLimitsRangeCalculator(factory)
	if err := errors.Join(err, features.MutableFeatureGate.Set(featureGates)); err != nil {
		return nil, err
	}
	_, vpas := vpautil.NewVpasListerWithIndexer(versioned.NewForConfigOrDie(config), stop, "")
	matcher := vpa.NewMatcher(vpas, target.NewVpaTargetSelectorFetcher(config, clients, factory, stop),
		controllerfetcher.NewControllerFetcher(config, clients, factory, time.Minute, time.Hour, 1, stop))
	factory.Start(stop)
	factory.WaitForCacheSync(stop)
	return logic.NewAdmissionServer(pod.NewDefaultPreProcessor(), vpa.NewDefaultPreProcessor(), ranges, matcher,
		[]patch.Calculator{ResourcePatches(ranges), patch.NewObservedContainersCalculator()}), nil
}

// ResourcePatches returns the part of VPA's admission controller that sizes a pod.
func ResourcePatches(ranges limitrange.LimitRangeCalculator) patch.Calculator {
	provider := recommendation.NewProvider(ranges, vpautil.NewCappingRecommendationProcessor(ranges))
	return patch.NewResourceUpdatesCalculator(provider, resource.QuantityValue{})
}
