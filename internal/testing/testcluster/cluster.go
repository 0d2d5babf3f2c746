// Package testcluster runs a throwaway control plane on loopback: real etcd and kube-apiserver, with VPA's own CRDs.
package testcluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const vpaModule = "k8s.io/autoscaler/vertical-pod-autoscaler"

// Options says what a cluster has.
type Options struct {
	// WithoutCRDs leaves VPA's CRDs out.
	WithoutCRDs bool
	// Webhook puts VPA's own admission handler in front of every write of a VPA.
	Webhook bool
	// Pods serves the metrics API from a CRD, and puts the Webhook, if any, in front of new pods too.
	Pods bool
	// Definitions has further CRDs for Pods, as YAML. VPA's components discover kinds only as they start.
	Definitions string
}

// Cluster is a running control plane.
type Cluster struct {
	// Config, Client and the file Kubeconfig all have an administrator's rights.
	Config     *rest.Config
	Client     client.WithWatch
	Kubeconfig string

	environment *envtest.Environment
	folder      string
	stopWebhook func() error
	policyOnce  sync.Once
}

// CRDFile returns the path of the CRDs in the VPA module.
func CRDFile() (string, error) {
	cmd := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", vpaModule)
	cmd.Dir = testtools.Root()
	folder, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", vpaModule, err)
	}
	return filepath.Join(strings.TrimSpace(string(folder)), "deploy", "vpa-v1-crd-gen.yaml"), nil
}

var discardLogs = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

// Start starts a cluster. The caller must Stop it.
func Start(options Options) (_ *Cluster, err error) {
	discardLogs()
	c := &Cluster{stopWebhook: func() error { return nil }}
	if c.folder, err = os.MkdirTemp("", "testcluster-"); err != nil {
		return nil, err
	}
	if c.environment, err = newEnvironment(options, c.folder); err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.folder))
	}
	if err := c.start(options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func newEnvironment(options Options, folder string) (*envtest.Environment, error) {
	etcd, etcdErr := testtools.Find("etcd")
	apiServer, apiServerErr := testtools.Find("kube-apiserver")
	crds, crdErr := CRDFile()
	if err := errors.Join(etcdErr, apiServerErr, crdErr); err != nil {
		return nil, err
	}
	const timeout = 3 * time.Minute // enough for a slow machine
	environment := &envtest.Environment{
		UseExistingCluster: new(false),
		ControlPlane: envtest.ControlPlane{
			Etcd:      &envtest.Etcd{Path: etcd},
			APIServer: &envtest.APIServer{Path: apiServer, CertDir: folder},
		},
		ControlPlaneStartTimeout: timeout,
		ControlPlaneStopTimeout:  timeout,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: timeout},
	}
	// With this plugin on, as in OpenShift, an ownerReference needs rights that the shipped roles must cover.
	environment.ControlPlane.APIServer.Configure().
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("shutdown-watch-termination-grace-period", "1s")
	if !options.WithoutCRDs {
		environment.CRDDirectoryPaths = []string{crds}
	}
	if options.Pods {
		file := filepath.Join(folder, "definitions.yaml")
		if err := os.WriteFile(file, []byte(metricsDefinition+options.Definitions), 0o600); err != nil {
			return nil, err
		}
		environment.CRDDirectoryPaths = append(environment.CRDDirectoryPaths, file)
	}
	if options.Webhook {
		environment.WebhookInstallOptions = webhookOptions(options)
	}
	return environment, nil
}

func (c *Cluster) start(options Options) (err error) {
	if c.Config, err = c.environment.Start(); err != nil {
		return err
	}
	c.Config.QPS = -1
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), vpav1.AddToScheme(scheme)); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.folder, "kubeconfig")
	if err := os.WriteFile(c.Kubeconfig, c.environment.KubeConfig, 0o600); err != nil {
		return err
	}
	if options.Webhook {
		return c.serveWebhook(options)
	}
	return nil
}

// Stop ends the cluster and removes its files.
func (c *Cluster) Stop() error {
	return errors.Join(c.environment.Stop(), c.stopWebhook(), os.RemoveAll(c.folder))
}
