package logsource

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// kubeObject is what is read of a workload, a pod or a list of pods.
type kubeObject struct {
	Kind     string
	Metadata struct {
		Name                string
		Labels, Annotations map[string]string
		OwnerReferences     []kubeOwner
	}
	Spec   struct{ Selector json.RawMessage }
	Status struct {
		Phase, Reason                            string
		InitContainerStatuses, ContainerStatuses []kubeContainer
	}
	Items []kubeObject
}

type kubeOwner struct{ Kind, Name string }

type kubeContainer struct {
	Name             string
	RestartCount     int
	State, LastState struct {
		Waiting    *struct{ Reason string }
		Terminated *struct{ StartedAt, FinishedAt time.Time }
	}
}

// owns sets a workload's pods apart from those of another with the same labels, such as its canary.
func (o kubeObject) owns(pod kubeObject) bool {
	owner := kubeOwner{o.Kind, o.Metadata.Name}
	switch o.Kind {
	case "Deployment":
		owner = kubeOwner{"ReplicaSet", o.Metadata.Name + "-" + pod.Metadata.Labels["pod-template-hash"]}
	case "StatefulSet", "DaemonSet", "ReplicaSet", "Job":
	default:
		return true
	}
	return slices.Contains(pod.Metadata.OwnerReferences, owner)
}

// kubeSelector spells a selector as kubectl takes it. A service's is a plain map of labels.
func kubeSelector(raw json.RawMessage) string {
	selector := gjson.ParseBytes(raw)
	var terms []string
	for _, labels := range []gjson.Result{selector, selector.Get("matchLabels")} {
		for name, value := range labels.Map() {
			if value.Type == gjson.String {
				terms = append(terms, name+"="+value.Str)
			}
		}
	}
	for _, expression := range selector.Get("matchExpressions").Array() {
		var values []string
		for _, value := range expression.Get("values").Array() {
			values = append(values, value.Str)
		}
		switch key, operator := expression.Get("key").Str, expression.Get("operator").Str; operator {
		case "Exists":
			terms = append(terms, key)
		case "DoesNotExist":
			terms = append(terms, "!"+key)
		default:
			terms = append(terms, key+" "+strings.ToLower(operator)+" ("+strings.Join(values, ",")+")")
		}
	}
	slices.Sort(terms)
	return strings.Join(terms, ",")
}
