package prometheus

import (
	"fmt"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/evidence/promql"
)

// ownersIn asks for the whole window, since most of its pods are gone.
func (r *reader) ownersIn(metric, labels string) (model.Matrix, error) {
	selector := r.inScope.With(promql.Matcher{Label: "owner_is_controller", Operator: "!=", Value: "false"})
	return r.all(summary(fmt.Sprintf("group by(namespace,%s,owner_kind,owner_name)(last_over_time(%s%s%s))",
		labels, metric, selector, span)))
}

// ownerOf returns false for an object that has none.
func ownerOf(m model.Metric) (evidence.Owner, bool) {
	owner := evidence.Owner{Namespace: string(m["namespace"]), Kind: string(m["owner_kind"]),
		Name: string(m["owner_name"])}
	return owner, owner.Name != "" && owner.Name != "<none>"
}

// readOwners gives each pod its workload: its owner, or that of its ReplicaSet or its Job.
func (r *reader) readOwners() error {
	pods, err := r.ownersIn(ownerMetric, "pod,uid")
	if err != nil {
		return err
	}
	above := map[evidence.Owner]evidence.Owner{}
	for _, step := range []struct{ kind, metric, label string }{
		{"ReplicaSet", "kube_replicaset_owner", "replicaset"}, {"Job", "kube_job_owner", "job_name"},
	} {
		if !slices.ContainsFunc(pods,
			func(s *model.SampleStream) bool { return string(s.Metric["owner_kind"]) == step.kind }) {
			continue
		}
		answer, err := r.ownersIn(step.metric, step.label)
		if err != nil {
			return err
		}
		if len(answer) == 0 {
			r.warn(step.metric, "the pods of a "+step.kind+" count for nothing above it")
		}
		for _, stream := range answer {
			if owner, found := ownerOf(stream.Metric); found {
				name := string(stream.Metric[model.LabelName(step.label)])
				above[evidence.Owner{Namespace: owner.Namespace, Kind: step.kind, Name: name}] = owner
			}
		}
	}
	for _, stream := range pods {
		if owner, found := ownerOf(stream.Metric); found {
			if top, found := above[owner]; found {
				owner = top
			}
			r.addPod(owner, stream.Metric)
		}
	}
	return nil
}

func (r *reader) addPod(owner evidence.Owner, m model.Metric) {
	if r.Workloads[owner] == nil {
		r.Workloads[owner] = &evidence.Observed{Containers: map[string]*evidence.Series{}, Pods: map[string][]string{},
			Sampled: map[string]bool{}}
	}
	observed, name := r.Workloads[owner], string(m["pod"])
	observed.Pods[name] = append(observed.Pods[name], string(m["uid"]))
	r.owners[podOf(m)] = observed
}
