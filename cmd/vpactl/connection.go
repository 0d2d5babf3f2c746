package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the providers that kubectl has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/kube"
)

// connection holds kubectl's connection flags.
type connection struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func addConnectionFlags(root *cobra.Command) *connection {
	c := &connection{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	flags := root.PersistentFlags()
	flags.StringVar(&c.rules.ExplicitPath, "kubeconfig", "", "the kubeconfig `file`")
	clientcmd.BindOverrideFlags(&c.overrides, flags, clientcmd.RecommendedConfigOverrideFlags(""))
	// The rest work too, but would fill every help page.
	shown := map[string]bool{"kubeconfig": true, "context": true, "namespace": true, "as": true}
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !shown[flag.Name] })
	return c
}

// load returns the connection settings, and the namespace of -n or else of the context.
func (c *connection) load() (config *rest.Config, namespace string, err error) {
	if named := c.overrides.Context.Namespace; named != "" && kube.CheckNamespaceName(named) != nil {
		return nil, "", cli.Usagef("--namespace: %v", kube.CheckNamespaceName(named))
	}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
	if config, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured; pass --kubeconfig, or set KUBECONFIG")
	}
	if err == nil {
		namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, "", fmt.Errorf("%w; check --kubeconfig and --context", err)
	}
	// The applier and the watcher report these themselves. This is for the commands that only read.
	config.WarningHandler = rest.NewWarningWriter(os.Stderr, rest.WarningWriterOptions{Deduplicate: true})
	return config, namespace, nil
}

// contextName is empty if no kubeconfig is in use.
func (c *connection) contextName() string {
	if c.overrides.CurrentContext != "" {
		return c.overrides.CurrentContext
	}
	config, err := c.rules.Load()
	if err != nil {
		return ""
	}
	return config.CurrentContext
}
