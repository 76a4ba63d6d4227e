package engine

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"perflab/analysis/result"
	"perflab/engine/store"
)

// tagPrefix makes a reference out of a tag: all completed runs that have it.
const tagPrefix = "tag:"

// sign checks a new result's labels, and adds who starts it and on which commit.
func (l *Lab) sign(ctx context.Context, caller Caller, h *result.Header) error {
	h.StartedBy, h.Commit = result.Clip(caller.Name, 60), commit(ctx, l.policy.For(caller).WorkingFolder())
	return checkLabels(h.Labels)
}

func checkLabels(labels result.Labels) error {
	const longest, mostTags = 60, 10
	usable := func(label string) bool {
		return label == strings.TrimSpace(label) && label == result.Clip(label, longest) && !strings.Contains(label, ",")
	}
	switch name := labels.Name; {
	case !usable(name) || name == store.Latest || strings.HasPrefix(name, tagPrefix) || strings.Contains(name, "://"):
		return result.Invalidf("%q cannot name a result", result.Clip(name, longest)).
			WithFix("Give --name up to 60 characters without a comma. It cannot be latest or a URL, or start with tag:.")
	case len(labels.Tags) > mostTags || slices.ContainsFunc(labels.Tags, func(tag string) bool { return tag == "" || !usable(tag) }):
		return result.Invalidf("there are too many tags, or one is empty or too long").WithFix("Give --tag at most 10 labels of up to 60 characters, without commas.")
	}
	return nil
}

var commitID = regexp.MustCompile(`^[0-9a-f]+$`)

// commit is empty outside a repository, and without git.
func commit(ctx context.Context, dir string) string {
	const patience = time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "rev-parse", "--verify", "--quiet", "HEAD")
	git.Dir = dir
	output, _ := git.Output() // a failure prints no id
	return commitID.FindString(strings.TrimSpace(string(output)))
}
