package guard

import (
	"perflab/engine/config"
)

// Service is one of the settings, with the rules that its source is read under.
type Service struct {
	config.Service
	Guard *Guard
}

// Services gives them by name. An agent can edit the project's file, so what only that one names is held to the agent's own rules.
func (g *Guard) Services() (map[string]Service, error) {
	services := map[string]Service{}
	add := func(settings config.Settings, under *Guard) {
		for name, s := range settings.Services {
			services[name] = Service{s, under}
		}
	}
	for _, settings := range g.policy.settings {
		add(settings, &Guard{policy: g.policy.withoutProject(), roots: g.roots})
	}
	project, err := g.projectSettings()
	add(project, g)
	return services, err
}

// withoutProject keeps the project's file from drawing on the rights of a file that an agent cannot edit.
func (p *Policy) withoutProject() *Policy {
	trusted := *p
	trusted.useProject = false
	return &trusted
}

// CheckCommand refuses to run a program with the user's rights for an agent.
func (g *Guard) CheckCommand(source string) error {
	if g.agent {
		return forbiddenf("only the project's %s names this %s source, and an agent can edit that file", config.ProjectFile, source).
			WithFix("Ask a person to move the service to their own perflab/config.yaml, or to start perflab with --config and a file that names it.")
	}
	return nil
}
