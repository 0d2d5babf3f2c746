package applier_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func ExampleApplier_Apply() {
	// A program would get its rest.Config from clientcmd.
	cluster, err := testcluster.Start(testcluster.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = cluster.Stop() }()

	objects, err := fn.Parse("web.yaml", []byte(`
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {vpagen.dev/profile: observe}
`))
	if err != nil {
		log.Panic(err)
	}
	rendered := fn.Render(objects, nil, fn.Options{})

	a, err := applier.New(cluster.Config, "default")
	if err != nil {
		log.Panic(err)
	}
	for range 2 {
		result, err := a.Apply(context.Background(), applier.FromResult(rendered), applier.Options{Inventory: "shop"})
		if err != nil {
			log.Panic(err)
		}
		for _, change := range result.Changes {
			fmt.Println(change.Action, change.Name)
		}
	}
	// Output:
	// created web-deployment
	// unchanged web-deployment
}

func ExampleIsImmutableError() {
	err := errors.New(`admission webhook "policy" denied the request: spec.targetRef is immutable`)
	fmt.Println(applier.IsImmutableError(err))
	// Output: true
}
