// Package kpt lets a function built with the kpt Go SDK run vpagen as one of its steps.
package kpt

import (
	"errors"
	"fmt"
	"slices"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"

	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/profiles"
)

// Processor returns a processor that renders a list's VPAs and adds the findings to its results.
// A nil config means the list's functionConfig, or else a config among its items, or else the built-in one.
//
// Items other than VPAs stay the same objects. If a finding is an error, no item
// changes and the processor returns an error, since kustomize shows no results.
func Processor(config *profiles.Config) sdk.ResourceListProcessorFunc {
	return func(list *sdk.ResourceList) (bool, error) {
		// ToYAML sorts the items in place, so it gets a copy.
		request := sdk.ResourceList{Items: slices.Clone(list.Items), FunctionConfig: list.FunctionConfig}
		if config != nil || request.FunctionConfig == nil {
			request.FunctionConfig = sdk.NewEmptyKubeObject()
		}
		input, err := request.ToYAML()
		if err != nil {
			return false, fmt.Errorf("encoding the items for vpagen: %w", err)
		}
		output, result := krm.Run(input, krm.Options{Config: config})
		response, err := sdk.ParseResourceList(output)
		if err != nil {
			cause := errors.Join(finding.List(result.Findings).Err(), err)
			return false, fmt.Errorf("reading vpagen's output: %w", cause)
		}
		list.Results = append(list.Results, response.Results...)
		if result.Failed() {
			return false, finding.List(result.Findings)
		}
		list.Items = append(list.Items.WhereNot(isVPA), response.Items.Where(isVPA)...)
		return true, nil
	}
}

func isVPA(item *sdk.KubeObject) bool { return item.GetKind() == kube.VPAKind.Kind }
