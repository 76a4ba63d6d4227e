package logsource

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
	"perflab/engine/config"
)

var (
	kubeName     = lazy(`^[a-z0-9][a-z0-9.-]*$`)
	kubeWorkload = lazy(`^([A-Za-z][A-Za-z0-9.]*/)?[a-z0-9][a-z0-9.-]*$`)
	// A context may be named anything, such as an ARN or user@cluster.
	kubeContext = lazy(`^[^-\s\pC][^\pC]*$`)
)

var kubectlProgram = &logProgram{"kubectl", "Install kubectl, and put its folder on the PATH that perflab starts with.", []programTrouble{
	{troubleWords(`\(Forbidden\)|is forbidden`), result.CodeCredentials, "the cluster does not let this account read it",
		"Grant the account get on the workload, list on pods and get on pods/log in that namespace."},
	{troubleWords(`unauthorized|must be logged in|provide credentials|getting credentials|please enter username`), result.CodeCredentials, "the cluster refuses the credentials",
		"Log in to the cluster again, so that `kubectl get pods` works."},
	{troubleWords(`context .*(does not exist|not found)|context was not found`), result.CodeNotFound, "kubectl does not know the context",
		"Set the source's context to one that `kubectl config get-contexts` lists."},
	{troubleWords(`connection .*refused|unable to connect to the server|no such host|i/o timeout|\(ServiceUnavailable\)`), result.CodeSource, "the cluster is down or out of reach",
		"Check that `kubectl cluster-info` works, and the source's context. KUBECONFIG must be set where perflab starts."},
	{troubleWords(`\(NotFound\)|doesn't have a resource type`), result.CodeNotFound, "the cluster does not know it",
		"Set the source's workload to a name that `kubectl get all` lists, and check its namespace and context."},
}}

type kubeSource struct{ config.Kubernetes }

// NewKubernetes reads the logs of all of a workload's pods with kubectl. A bare name is a deployment's.
func NewKubernetes(k config.Kubernetes) (Remote, error) {
	err := cmp.Or(
		checkCommandName(kubeWorkload, "workload", k.Workload),
		checkCommandName(kubeName, "namespace", cmp.Or(k.Namespace, "unset")),
		checkCommandName(kubeContext, "context", cmp.Or(k.Context, "unset")),
		checkCommandName(kubeName, "container", cmp.Or(k.Container, "unset")),
	)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(k.Workload, "/") {
		k.Workload = "deployment/" + k.Workload
	}
	return kubeSource{k}, nil
}

func (k kubeSource) String() string {
	if k.Namespace != "" {
		return "Kubernetes " + k.Workload + " in " + k.Namespace
	}
	return "Kubernetes " + k.Workload
}

func (k kubeSource) command(subject string, args ...string) logCommand {
	var scope []string
	if k.Context != "" {
		scope = append(scope, "--context="+k.Context)
	}
	if k.Namespace != "" {
		scope = append(scope, "--namespace="+k.Namespace)
	}
	return logCommand{logProgram: kubectlProgram, args: slices.Concat(args[:1], scope, args[1:]), subject: subject}
}

// Fetch lists the pods itself, because `kubectl logs deployment/x` reads only one of them.
func (k kubeSource) Fetch(ctx context.Context, from, until time.Time, emit func(Entry) bool) ([]string, error) {
	pods, err := k.pods(ctx)
	if err != nil {
		return nil, err
	}
	var logs []containerLog
	var gaps gapList
	var others []string
	for _, pod := range pods {
		wanted := cmp.Or(k.Container, pod.Metadata.Annotations["kubectl.kubernetes.io/default-container"])
		containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		if len(containers) == 0 {
			gaps.addf("Pod %s has no log: it is %s.", pod.Metadata.Name, quoteForeign(cmp.Or(pod.Status.Reason, pod.Status.Phase, "not started")))
		}
		for _, container := range containers {
			if wanted == "" || container.Name == wanted {
				logs = append(logs, k.logs(pod.Metadata.Name, container, from, &gaps)...)
			} else {
				others = append(others, container.Name)
			}
		}
	}
	if len(logs) == 0 && len(gaps) == 0 {
		return nil, result.Errorf(result.CodeNotFound, "%s has no container %s; it has: %s", k, k.Container, listAlike(k.Container, others)).
			WithFix("Correct the source's container in the settings, or remove it.")
	}
	return fetchContainers(ctx, logs, gaps, from, until, emit)
}

// logs chooses among a container's present run and the one before, which are all that Kubernetes keeps.
func (k kubeSource) logs(pod string, container kubeContainer, from time.Time, gaps *gapList) []containerLog {
	name, last := pod+"/"+container.Name, container.LastState.Terminated
	since := "--since-time=" + time.Unix(max(from.Unix(), 0), 0).UTC().Format(time.RFC3339)
	log := func(stream string, flags ...string) containerLog {
		args := slices.Concat([]string{"logs", "--timestamps", since, "--container=" + container.Name}, flags, []string{"--", pod})
		return containerLog{k.command(stream, args...), stream}
	}
	waiting := container.State.Waiting
	if waiting != nil && last == nil {
		gaps.addf("%s has no log: it is waiting to start (%s).", name, quoteForeign(waiting.Reason))
		return nil
	}
	logs := []containerLog{log(name)}
	// A status has whole seconds.
	if last == nil || !last.FinishedAt.IsZero() && last.FinishedAt.Add(time.Second).Before(from) {
		return logs
	}
	// While a container waits to restart, its present log is that of the last run, which would be read twice.
	keptRestarts := 0
	if waiting == nil {
		logs, keptRestarts = append(logs, log(name+" (previous)", "--previous")), 1
	}
	if container.RestartCount > keptRestarts && last.StartedAt.After(from) {
		gaps.addf("%s has restarted %s, and Kubernetes no longer has its log from before %s.",
			name, result.Plural(container.RestartCount, "time"), last.StartedAt.UTC().Format(time.RFC3339))
	}
	return logs
}

func (k kubeSource) pods(ctx context.Context) ([]kubeObject, error) {
	workload, err := k.get(ctx, "--", k.Workload)
	if err != nil || workload.Kind == "Pod" {
		return []kubeObject{workload}, err
	}
	selector := kubeSelector(workload.Spec.Selector)
	if selector == "" {
		return nil, result.Invalidf("%s selects no pods", k).WithFix("Name a deployment, statefulset, daemonset, replicaset, job, service or pod.")
	}
	list, err := k.get(ctx, "--selector="+selector, "pods")
	if err != nil {
		return nil, err
	}
	pods := slices.DeleteFunc(list.Items, func(pod kubeObject) bool { return !workload.owns(pod) })
	if len(pods) == 0 {
		return nil, result.Errorf(result.CodeNotFound, "%s has no pods, and Kubernetes keeps no logs of those that are gone", k).
			WithFix("Scale the workload up, or name the store that collects the cluster's logs as the source.")
	}
	return pods, nil
}

func (k kubeSource) get(ctx context.Context, args ...string) (object kubeObject, err error) {
	command := k.command(k.String(), append([]string{"get", "--output=json"}, args...)...)
	text, err := command.output(ctx)
	if err != nil {
		return object, err
	}
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return object, command.explain("its answer is not a workload or a pod: " + err.Error())
	}
	return object, nil
}
